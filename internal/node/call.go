package node

import (
	"context"
	"encoding/json"
	"fmt"

	client "github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"exec-mcp/internal/transport"
)

// A Call is a tool call to forward.
type Call struct {
	Tool      string
	Arguments any
	Agent     string
	Envelope  Envelope

	CanAsk bool                     // the node may answer with a question for the user
	Answer mcp.MultiRoundTripParams // to such a question

	// Sent, if set, is called on the caller's goroutine once the call has its
	// place in the link's order.
	Sent func()
}

// Call forwards a call. It is never sent again, whatever becomes of the link.
func (l *Link) Call(ctx context.Context, call Call) (*mcp.CallToolResult, error) {
	meta := requestMeta(call.CanAsk)
	meta.SetMetaField(EnvelopeKey, call.Envelope)
	meta.SetMetaField(transport.AgentKey, call.Agent)
	params := &mcp.CallToolParams{Name: call.Tool, Arguments: call.Arguments, Meta: meta, MultiRoundTripParams: call.Answer}
	result := &mcp.CallToolResult{}
	return result, l.request(ctx, mcp.MethodToolsCall, params, call.Sent, result)
}

// requestMeta picks the stateless protocol, under which a node's question comes
// back as the result of the call that raised it.
func requestMeta(canAsk bool) *mcp.Meta {
	var capabilities mcp.ClientCapabilities
	if canAsk {
		capabilities.Elicitation = &mcp.ElicitationCapability{}
	}
	meta := &mcp.Meta{}
	meta.SetProtocolVersion(mcp.ProtocolVersion20260728)
	meta.SetClientCapabilities(capabilities)
	return meta
}

func (l *Link) request(ctx context.Context, method mcp.MCPMethod, params any, sent func(), result any) error {
	id := l.lastID.Add(1)
	if sent != nil {
		l.onSent.Store(id, sent)
		defer l.onSent.Delete(id)
	}
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	defer context.AfterFunc(l.life, stopWaiting)()

	response, err := l.client.SendRequest(waiting, client.JSONRPCRequest{
		JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(id), Method: string(method), Params: params,
	})
	switch {
	case err == nil && response.Error == nil:
		return json.Unmarshal(response.Result, result)
	case err == nil:
		return fmt.Errorf("node %s refused the call: %s", l.name, response.Error.Message)
	case l.Err() != nil:
		return l.Err()
	case ctx.Err() != nil:
		l.cancel(id)
		return ctx.Err()
	}
	return fmt.Errorf("node %s: %w", l.name, err)
}

func (l *Link) cancel(id int64) {
	notification := mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION}
	notification.Method = string(mcp.MethodNotificationCancelled)
	notification.Params.AdditionalFields = map[string]any{"requestId": id}
	_ = l.client.SendNotification(l.life, notification) // a dropped link cancels it too
}
