// Package tools is the two MCP tools, exec and process, and the resources.
//
// A call's arguments are decoded (args.go) and it is run here or on a node
// (remote.go). That gives a Result, to which waiting events are added and from
// which the text is written (result.go).
package tools

import (
	"context"
	"errors"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"exec-mcp/config"
	"exec-mcp/internal/node"
	"exec-mcp/internal/policy"
	"exec-mcp/internal/sandbox"
	"exec-mcp/internal/secret"
	"exec-mcp/internal/shell"
	"exec-mcp/internal/transport"
	"exec-mcp/notify"
	"exec-mcp/sessions"
)

// A Toolset is the tools and all that they work with.
type Toolset struct {
	Config   *config.Config
	TextOnly bool
	Secrets  secret.Set
	// AttachCommand, followed by a session's id, works in the user's own terminal.
	AttachCommand string

	Policy   *policy.Policy
	Sandbox  *sandbox.Sandbox // nil when off
	Runner   *shell.Runner
	Sessions *sessions.Manager
	Nodes    *node.Nodes

	Conn     *transport.Conn
	Notifier *notify.Notifier
	Tasks    *notify.Tasks
}

// Register adds the tools that the settings offer, and the resources.
func (t *Toolset) Register(s *server.MCPServer) {
	if t.Config.Offers("exec") {
		s.AddTool(t.execTool(), t.handler((*call).exec))
	}
	if t.Config.Offers("process") {
		s.AddTool(t.processTool(), t.handler((*call).process))
		t.addResources(s)
	}
}

// A call is one use of a tool.
type call struct {
	*Toolset
	request *transport.Request
	params  mcp.CallToolParams
	agent   string
	began   time.Time

	// envelope is set if another exec-mcp forwarded the call. That server has
	// held the waits to its own client's patience, and delivers the events.
	envelope *node.Envelope
	// detached is set once the call goes on as a task, beyond its request.
	detached bool
	// claimedExit is set once a poll for any session has taken an exit as its own.
	claimedExit bool
}

// errTaskStarted means that the request has been answered with a task.
var errTaskStarted = errors.New("the call goes on as a task")

func (t *Toolset) newCall(ctx context.Context) *call {
	c := &call{Toolset: t, request: transport.RequestOf(ctx), began: time.Now()}
	c.agent = c.request.Agent()
	c.request.Meta(node.EnvelopeKey, &c.envelope)
	return c
}

func (t *Toolset) handler(run func(*call, context.Context) (*Result, error)) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		c := t.newCall(ctx)
		c.params = request.Params
		result, err := run(c, ctx)
		if answer := c.answer(ctx, result, err); answer != nil {
			return answer, nil
		}
		return nil, ctx.Err()
	}
}

// answer returns what to send for the outcome of a call: nil if it was cancelled.
func (c *call) answer(ctx context.Context, result *Result, err error) *mcp.CallToolResult {
	var asked *question
	switch {
	case err == nil:
		if c.envelope == nil && ctx.Err() == nil { // a client drops the answer to a cancelled call
			result.Events, result.MoreEvents = c.Notifier.TakeRiders(c.agent)
		}
		return result.encode(c.TextOnly && c.envelope == nil)
	case ctx.Err() != nil:
		return nil
	case errors.Is(err, errTaskStarted):
		return &mcp.CallToolResult{} // the library needs one; the task is sent in its place
	case errors.As(err, &asked):
		return asked.result()
	}
	return mcp.NewToolResultError(c.Secrets.Mask(err.Error()))
}

// yield lets the next request begin. It comes before any wait, but after any
// input, signal or resize, which so keep their order.
func (c *call) yield() {
	if !c.detached {
		c.request.Yield()
	}
}

// seen notes that a result shows a session in this state.
func (c *call) seen(s *sessions.Session, state sessions.State) {
	if state.Ended() {
		c.Notifier.Seen(s)
	}
}
