package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"exec-mcp/internal/node"
	"exec-mcp/internal/policy"
	"exec-mcp/sessions"
)

const (
	// listWait is what a slow node may add to list, which then lacks only its
	// sessions' input state.
	listWait = 500 * time.Millisecond
	// exitReportWait is ample for SIGKILL to work and word of it to arrive.
	exitReportWait = 2 * time.Second
)

// execRemotely runs an approved call on a node, with a mirror session here.
func (c *call) execRemotely(ctx context.Context, a execArgs, request policy.Call, name, relay string) (*Result, error) {
	defer c.reportProgress(nil)()
	link, err := c.Nodes.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	s, err := c.Sessions.Mirror(name, c.label(a))
	if err != nil {
		return nil, err
	}
	link.Follow(s)

	a.Node, a.Host = "", ""
	forward := node.Call{
		Tool: "exec", Arguments: a, CanAsk: c.Conn.CanAsk(ctx),
		Envelope: node.Envelope{SessionID: s.ID, Synchronous: c.synchronous(), YieldMs: c.yieldAfter(a).Milliseconds()},
	}
	if relay != "" {
		forward.Answer = mcp.MultiRoundTripParams{RequestState: relay, InputResponses: c.params.InputResponses}
	}
	result, err := c.forward(ctx, link, name, forward)
	if err == nil {
		s.SetPID(result.PID)
		c.decideFate(s, result)
		return result, nil
	}

	s.Remove()
	var asked *question
	switch {
	case ctx.Err() != nil:
		go c.withdraw(link, s)
		return nil, err
	case errors.As(err, &asked):
		err = c.ask(ctx, request, fmt.Sprintf("Node %s asks, under its own rules:\n%s", name, asked.text), asked.ticket)
	case link.Err() != nil:
		err = fmt.Errorf("%w; the command may have run in part, and was not sent again", err)
	}
	link.Unfollow(s)
	return nil, err
}

// withdraw ends a cancelled command that the node may have backgrounded just
// before it heard. The mirror counts as running until the node reports the exit.
// Of a command that never started there is none, so that wait has a limit.
func (c *call) withdraw(link *node.Link, s *sessions.Session) {
	defer link.Unfollow(s)
	c.removeOnNode(link, s)
	ctx, cancel := context.WithTimeout(context.Background(), c.Config.Exec.KillGrace+exitReportWait)
	defer cancel()
	_ = s.Kill(ctx) // on a mirror it only waits
}

func (c *call) removeOnNode(link *node.Link, s *sessions.Session) {
	// It fails if the session is gone already, which is the aim.
	_, _ = link.Call(context.Background(), node.Call{Tool: "process", Agent: c.agent, Arguments: processArgs{Action: "remove", SessionID: s.ID}})
}

// processRemotely runs an action on the node that holds a session.
func (c *call) processRemotely(ctx context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	link := c.Nodes.Holding(s)
	if link == nil {
		return c.processLost(ctx, s, p)
	}
	if p.Action == "remove" || p.Action == "clear" {
		return c.forgetRemote(ctx, link, s, p)
	}
	a := p.processArgs
	a.Timeout = milliseconds(p.limit)
	defer c.reportProgress(s)()
	result, err := c.forward(ctx, link, s.Node, node.Call{Tool: "process", Arguments: a, Sent: c.yield})
	if err != nil && link.Err() != nil && p.inputs == nil {
		return c.processLost(ctx, s, p)
	}
	return result, err
}

// forgetRemote hides a session at once, even if its node is stalled or has
// already let it expire.
func (c *call) forgetRemote(ctx context.Context, link *node.Link, s *sessions.Session, p *processCall) (*Result, error) {
	result, err := p.run(c, ctx, s, p)
	if err == nil {
		go c.removeOnNode(link, s)
	}
	return result, err
}

// processLost answers from the mirror of a session whose link has dropped.
func (c *call) processLost(ctx context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	c.yield()
	if err := s.Kill(ctx); err != nil { // only waits: the drop ends the mirror
		return nil, err
	}
	result, err := p.run(c, ctx, s, p)
	if err == nil && result.Output != nil {
		result.Node = s.Node
		result.hint("Its output was lost with the link to the node.")
	}
	return result, err
}

// forward makes a call on a node and reads its result back.
func (c *call) forward(ctx context.Context, link *node.Link, name string, call node.Call) (*Result, error) {
	call.Agent = c.agent
	reply, err := link.Call(ctx, call)
	if err != nil {
		return nil, err
	}
	if asked := reply.InputRequests[questionID].Elicitation; asked != nil {
		return nil, &question{text: asked.Message, ticket: reply.RequestState}
	}
	result := &Result{}
	for _, content := range reply.Content {
		switch content := content.(type) {
		case mcp.ImageContent:
			result.image = content.Data
		case mcp.TextContent:
			if reply.IsError {
				return nil, fmt.Errorf("node %s: %s", name, content.Text)
			}
		}
	}
	if err := json.Unmarshal(reply.RawStructuredContent, result); err != nil {
		return nil, fmt.Errorf("node %s sent a result that cannot be read; is it the same version? %w", name, err)
	}
	// The node has masked its own secrets, and knows nothing of this server's.
	for _, text := range []*string{result.Output, result.Tail, &result.Name} {
		if text != nil {
			*text = c.Secrets.Mask(*text)
		}
	}
	result.Node = name
	return result, nil
}

// remoteInputStates asks each node that runs one of the sessions, all at once.
func (c *call) remoteInputStates(ctx context.Context, listed []*sessions.Session) map[string]sessions.InputState {
	links := map[*node.Link]string{}
	for _, s := range listed {
		if link := c.Nodes.Holding(s); link != nil && s.State().Live() {
			links[link] = s.Node
		}
	}
	ctx, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()

	states := map[string]sessions.InputState{}
	var mu sync.Mutex
	var asking sync.WaitGroup
	for link, name := range links {
		asking.Go(func() {
			result, err := c.forward(ctx, link, name, node.Call{Tool: "process", Arguments: processArgs{Action: "list"}})
			if err != nil {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			for _, info := range result.Sessions {
				states[info.SessionID] = info.InputState
			}
		})
	}
	asking.Wait()
	return states
}
