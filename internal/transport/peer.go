package transport

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

var (
	_ server.SessionWithLogging     = (*Conn)(nil)
	_ server.SessionWithClientInfo  = (*Conn)(nil)
	_ server.SessionWithElicitation = (*Conn)(nil)
)

// A peer is what is known of the client. The library fills it in through its
// session interfaces, which the exported methods serve.
type peer struct {
	modern atomic.Bool // its latest request was
	lastID atomic.Int64

	level        guarded[mcp.LoggingLevel]
	version      guarded[string]
	info         guarded[mcp.Implementation]
	capabilities guarded[mcp.ClientCapabilities]
}

func (*peer) Initialize()       {}
func (*peer) Initialized() bool { return true }
func (*peer) SessionID() string { return "stdio" }

// NotificationChannel is unused: the library drops what does not fit in it, so
// notifications go through Notify.
func (*peer) NotificationChannel() chan<- mcp.JSONRPCNotification { return nil }

func (p *peer) SetLogLevel(level mcp.LoggingLevel)             { p.level.set(level) }
func (p *peer) GetLogLevel() mcp.LoggingLevel                  { return cmp.Or(p.level.get(), mcp.LoggingLevelInfo) }
func (p *peer) SetProtocolVersion(version string)              { p.version.set(version) }
func (p *peer) ProtocolVersion() string                        { return p.version.get() }
func (p *peer) SetClientInfo(info mcp.Implementation)          { p.info.set(info) }
func (p *peer) GetClientInfo() mcp.Implementation              { return p.info.get() }
func (p *peer) SetClientCapabilities(c mcp.ClientCapabilities) { p.capabilities.set(c) }
func (p *peer) GetClientCapabilities() mcp.ClientCapabilities  { return p.capabilities.get() }

// Modern reports whether the client speaks the stateless protocol, which allows
// no message that is not tied to a request.
func (p *peer) Modern() bool { return p.modern.Load() }

// HasProgressMessages reports whether the client's protocol lets progress carry text.
func (p *peer) HasProgressMessages() bool { return p.ProtocolVersion() != mcp.ProtocolVersion20241105 }

// CanAsk reports whether the client of a request can put a form to its user.
func (c *Conn) CanAsk(ctx context.Context) bool {
	capabilities := c.GetClientCapabilities()
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.Modern {
		capabilities = *info.ClientCapabilities
	}
	elicitation := capabilities.Elicitation
	return elicitation != nil && (elicitation.Form != nil || elicitation.URL == nil) &&
		server.RequestProtocolVersion(ctx) >= mcp.ProtocolVersion20250618
}

// RequestElicitation asks the user, under the handshake protocols. Silence for
// longer than AnswerTimeout, or an error from the client, reads as cancel.
func (c *Conn) RequestElicitation(ctx context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	id := json.RawMessage(fmt.Sprint(c.lastID.Add(1)))
	answers := make(chan message, 1)
	c.mu.Lock()
	c.asked[string(id)] = answers
	c.mu.Unlock()
	c.out.reserve(outgoing{mcp.JSONRPC_VERSION, id, string(mcp.MethodElicitationCreate), request.Params}).write()

	result := &mcp.ElicitationResult{}
	result.Action = mcp.ElicitationResponseActionCancel
	select {
	case answer := <-answers:
		_ = json.Unmarshal(answer.Result, result)
		return result, nil
	case <-time.After(c.AnswerTimeout):
	case <-ctx.Done():
	}
	c.deliverAnswer(message{ID: id})
	c.Notify(string(mcp.MethodNotificationCancelled), struct {
		RequestID json.RawMessage `json:"requestId"`
	}{id})
	return result, ctx.Err()
}

// deliverAnswer ignores an answer that nobody waits for.
func (c *Conn) deliverAnswer(answer message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answers := c.asked[string(answer.ID)]; answers != nil {
		answers <- answer
		delete(c.asked, string(answer.ID))
	}
}

type guarded[T any] struct {
	mu    sync.Mutex
	value T
}

func (g *guarded[T]) get() T {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.value
}

func (g *guarded[T]) set(value T) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.value = value
}
