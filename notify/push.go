package notify

import (
	"context"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"exec-mcp/internal/transport"
	"exec-mcp/sessions"
)

const channelCapability = "claude/channel"

type logMessage struct {
	Meta   map[string]string `json:"_meta,omitempty"`
	Level  mcp.LoggingLevel  `json:"level"`
	Logger string            `json:"logger"`
	Data   sessions.Event    `json:"data"`
}

type channelMessage struct {
	Content string            `json:"content"`
	Meta    map[string]string `json:"meta"`
}

// Options declares the routes to the library's server, and takes over the
// methods that it does not serve as they are needed here.
func (n *Notifier) Options() []server.ServerOption {
	options := []server.ServerOption{n.subscriptionOption(), server.WithLogging()}
	if !n.channel {
		return options
	}
	// Channels exist only under the handshake protocols, to which this steers the client.
	n.conn.Handle(string(mcp.MethodServerDiscover), func(context.Context, *transport.Request) (any, error) {
		return nil, transport.Error{Code: mcp.METHOD_NOT_FOUND, Message: "--channel needs the initialize handshake"}
	})
	return append(options, server.WithExperimental(map[string]any{channelCapability: struct{}{}}))
}

func (n *Notifier) push(event sessions.Event) {
	if !event.Quiet && !n.conn.Modern() {
		n.pushLog(event)
		if n.channel {
			n.pushChannel(event)
		}
	}
	n.pushUpdates(event)
}

func (n *Notifier) pushLog(event sessions.Event) {
	message := logMessage{Level: mcp.LoggingLevelInfo, Logger: "exec", Data: event}
	if event.Status == sessions.Failed {
		message.Level = mcp.LoggingLevelError
	}
	if event.Agent != "" {
		message.Meta = map[string]string{transport.AgentKey: event.Agent}
	}
	if message.Level.ShouldSendTo(n.conn.GetLogLevel()) {
		n.conn.Notify("notifications/message", message)
	}
}

// pushChannel leaves out the output: this text reaches the model as a prompt would.
func (n *Notifier) pushChannel(event sessions.Event) {
	n.conn.Notify("notifications/"+channelCapability, channelMessage{
		Content: fmt.Sprintf("Session %s %q %s. Read it with process poll.", event.SessionID, event.Name, event.Status),
		Meta:    map[string]string{"session_id": event.SessionID, "name": event.Name, "status": string(event.Status)},
	})
}
