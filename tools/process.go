package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"exec-mcp/config"
	"exec-mcp/sessions"
)

// An action is one thing that the process tool does.
type action struct {
	run func(*call, context.Context, *sessions.Session, *processCall) (*Result, error)
	// alone, if set, runs when there is no sessionId, or always if run is not set.
	alone func(*call, context.Context, *processCall) (*Result, error)
	// inputs are the arguments that it sends to the session.
	inputs []string
	// options are the others that it reads. With timeout among them it can wait,
	// and then polls.
	options []string
	// collects says that its result stands for a poll of the exit.
	collects bool
}

// actions is a function since a poll for any session refers back to the table.
func actions() map[string]action {
	waiting, typing := []string{"timeout", "timeoutMs", "waitFor"}, []string{"text", "data"}
	return map[string]action{
		"list":      {alone: (*call).list},
		"poll":      {run: (*call).poll, alone: (*call).pollAny, options: waiting, collects: true},
		"log":       {run: (*call).log, options: []string{"offset", "limit", "grep", "context"}},
		"write":     {run: (*call).write, inputs: append(typing, "eof"), options: waiting},
		"send-keys": {run: (*call).sendKeys, inputs: []string{"literal", "hex", "keys"}, options: waiting},
		"submit":    {run: (*call).submit, inputs: typing, options: waiting},
		"paste":     {run: (*call).paste, inputs: typing, options: append(waiting, "bracketed")},
		"kill":      {run: (*call).kill, options: []string{"signal"}, collects: true},
		"clear":     {run: (*call).clear},
		"remove":    {run: (*call).remove},
		"screen":    {run: (*call).screen, options: []string{"image"}},
		"resize":    {run: (*call).resize, options: []string{"cols", "rows"}},
	}
}

func (a action) waits() bool { return slices.Contains(a.options, "timeout") }

func actionNames() []string { return slices.Sorted(maps.Keys(actions())) }

// A processCall is the arguments of process, checked.
type processCall struct {
	processArgs
	action
	limit   time.Duration
	pattern *regexp.Regexp
}

// matters reports whether an argument is input, or one that the action reads.
func (p *processCall) matters(name string) bool {
	return slices.Contains(actions()[p.Action].options, name) || actionSending(name) != ""
}

// actionSending names the action best suited to an input, or none if it is no input.
func actionSending(input string) string {
	return map[string]string{"text": "submit", "data": "write", "eof": "write", "literal": "send-keys", "hex": "send-keys", "keys": "send-keys"}[input]
}

// polls reports whether the call ends by draining the session.
func (p *processCall) polls() bool {
	return p.Action == "poll" || p.waits() && (p.limit > 0 || p.pattern != nil)
}

func (c *call) process(ctx context.Context) (*Result, error) {
	p, err := c.parseProcess()
	if err != nil {
		return nil, err
	}
	maxPoll := c.Config.Exec.MaxPoll
	if p.limit <= maxPoll || c.envelope != nil {
		return c.dispatch(ctx, p)
	}
	if p.Action == "poll" && c.Tasks.Accepted(ctx) {
		return nil, c.continueAsTask(p)
	}
	p.limit = maxPoll
	result, err := c.dispatch(ctx, p)
	if err == nil {
		result.hint("The timeout was held to maxPollMs, %d ms.", maxPoll.Milliseconds())
	}
	return result, err
}

func (c *call) parseProcess() (*processCall, error) {
	p := &processCall{}
	if err := decodeArgs(c.params.RawArguments, &p.processArgs, p.matters); err != nil {
		return nil, err
	}
	var known bool
	if p.action, known = actions()[p.Action]; p.Action == "" {
		return nil, errors.New("action is required: one of " + strings.Join(actionNames(), ", "))
	} else if !known {
		return nil, fmt.Errorf("unknown action %.40q: %s", p.Action, config.Suggest(p.Action, actionNames()))
	}
	if err := p.checkInputs(); err != nil || !p.waits() {
		return p, err
	}

	if p.Timeout != nil {
		p.limit = duration(*p.Timeout, time.Millisecond)
	} else if p.WaitFor != "" {
		p.limit = c.Config.Exec.MaxPoll
	}
	var err error
	p.pattern, err = compile("waitFor", p.WaitFor)
	return p, err
}

// checkInputs refuses input that the action would leave unsent.
func (p *processCall) checkInputs() error {
	given := map[string]bool{
		"text": p.Text != "", "data": p.Data != "", "eof": p.EOF, "literal": p.Literal != "", "hex": p.Hex != nil, "keys": p.Keys != nil,
	}
	for input, isGiven := range given {
		if isGiven && !slices.Contains(p.inputs, input) {
			return fmt.Errorf("action %s does not send %s, so nothing was done: use action %s for that", p.Action, input, actionSending(input))
		}
	}
	if p.Text != "" && p.Data != "" && p.Text != p.Data {
		return errors.New("text and data stand for each other, and they differ: give only one")
	}
	p.Text, p.Data = cmp.Or(p.Text, p.Data), ""
	return nil
}

func (c *call) continueAsTask(p *processCall) error {
	if p.SessionID != "" {
		if _, err := c.Sessions.Get(c.agent, p.SessionID); err != nil {
			return err
		}
	}
	task := *c
	task.detached = true
	return cmp.Or(c.Tasks.Start(c.request, p.limit, func(ctx context.Context) *mcp.CallToolResult {
		result, err := task.dispatch(ctx, p)
		return task.answer(ctx, result, err)
	}), errTaskStarted)
}

func (c *call) dispatch(ctx context.Context, p *processCall) (*Result, error) {
	switch {
	case p.run == nil || p.SessionID == "" && p.alone != nil:
		return p.alone(c, ctx, p)
	case p.SessionID == "":
		return nil, fmt.Errorf("action %s needs a sessionId: exec returned one, and action list shows them", p.Action)
	}
	s, err := c.Sessions.Get(c.agent, p.SessionID)
	if err != nil {
		return nil, err
	}
	return c.runOn(ctx, s, p)
}

// runWhere runs an action where the session is.
func (c *call) runWhere(ctx context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	if s.Node != "" {
		return c.processRemotely(ctx, s, p)
	}
	return p.run(c, ctx, s, p)
}

// runOn runs an action on a session, and notes what the agent learns.
func (c *call) runOn(ctx context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	result, err := c.runWhere(ctx, s, p)
	if err != nil {
		return nil, err
	}
	c.seen(s, result.State)
	if result.Ended() && (p.collects || p.polls()) {
		s.Collect()
	}
	return result, nil
}
