package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"time"

	"exec-mcp/config"
	"exec-mcp/internal/node"
	"exec-mcp/internal/policy"
	"exec-mcp/internal/shell"
	"exec-mcp/internal/term"
	"exec-mcp/ptyio"
	"exec-mcp/sessions"
)

const (
	maxCommand = 1 << 20
	// waitForYield is how long exec waits for a pattern unless yieldMs is given.
	waitForYield = 30 * time.Second
	// tailSize is how much output a command shows on going to the background.
	tailSize = 2000
)

// exec is the one route to starting a command.
func (c *call) exec(ctx context.Context) (*Result, error) {
	c.yield()
	var a execArgs
	if err := decodeArgs(c.params.RawArguments, &a, always); err != nil {
		return nil, err
	}
	if c.synchronous() {
		a.WaitFor = ""
	}
	pattern, err := compile("waitFor", a.WaitFor)
	if err := cmp.Or(a.validate(), err); err != nil {
		return nil, err
	}

	request := policy.Call{
		Agent: c.agent, Command: string(a.Command), Workdir: a.Workdir, Env: a.Env, Stdin: a.Stdin,
		PTY: a.PTY, Elevated: a.Elevated, Node: a.Node, Host: a.Host, Forwarded: c.envelope != nil,
	}
	route, err := c.Policy.Route(request)
	if err != nil {
		return nil, err
	}
	if route.Node == "" {
		if request.Workdir, err = c.workdir(a.Workdir); err != nil {
			return nil, err
		}
	}
	relay, err := c.approve(ctx, request, route)
	if err != nil {
		return nil, err
	}
	if route.Node != "" {
		return c.execRemotely(ctx, a, request, route.Node, relay)
	}

	s, err := c.start(ctx, a, request.Workdir, route.Sandboxed)
	if err != nil {
		return nil, err
	}
	result, err := c.attend(ctx, s, a, pattern)
	if err != nil {
		s.Remove()
		return nil, err
	}
	c.decideFate(s, result)
	return result, nil
}

func (a *execArgs) validate() error {
	switch {
	case strings.TrimSpace(string(a.Command)) == "":
		return errors.New("command is required: give the shell command to run")
	case len(a.Command) > maxCommand:
		return errors.New("command is over the limit of 1 MiB: pass long text in stdin")
	case strings.ContainsRune(string(a.Command), 0):
		return errors.New(`command holds a NUL character, which no shell can take: write it as printf '\0'`)
	case len(a.Stdin) > ptyio.MaxUnreadInput:
		return errors.New("stdin is over the limit of 8 MiB: send it in parts with process write")
	}
	for name, value := range a.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(value, 0) {
			return fmt.Errorf("env entry %.40q cannot be set: a name is not empty and has no =, and neither name nor value has a NUL", name)
		}
	}
	return checkSize(a.Cols, a.Rows)
}

func checkSize(cols, rows int) error {
	if cols > term.MaxSize || rows > term.MaxSize {
		return fmt.Errorf("cols and rows are limited to %d each", term.MaxSize)
	}
	return nil
}

func (c *call) workdir(given string) (string, error) {
	dir, err := config.ExpandPath(cmp.Or(given, "."), c.Config.Exec.Workdir)
	if err != nil {
		return "", fmt.Errorf("workdir: %w", err)
	}
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return "", fmt.Errorf("workdir %.300q does not exist: create it first, or give another", dir)
	case err != nil:
		return "", fmt.Errorf("workdir %.300q cannot be used: %w", dir, errors.Unwrap(err))
	case !info.IsDir():
		return "", fmt.Errorf("workdir %.300q is not a folder", dir)
	}
	return dir, nil
}

// synchronous reports whether there is no process tool to hand a session to.
func (c *call) synchronous() bool {
	return !c.Config.Offers("process") || c.envelope != nil && c.envelope.Synchronous
}

func (c *call) start(ctx context.Context, a execArgs, dir string, sandboxed bool) (*sessions.Session, error) {
	command := shell.Command{Text: string(a.Command), Dir: dir, Env: a.Env, Sandboxed: sandboxed}
	command.Watched = a.plansForSession() && !c.synchronous()
	command.HasStdin = command.Watched || a.Stdin != ""
	if a.PTY {
		a.Stdin = strings.ReplaceAll(a.Stdin, "\r\n", "\n") // a terminal would read two Enters
		command.Terminal = &ptyio.Size{Cols: cmp.Or(a.Cols, sessions.DefaultCols), Rows: cmp.Or(a.Rows, sessions.DefaultRows)}
	}
	spec := sessions.Spec{Label: c.label(a), Timeout: c.Config.Exec.Timeout, Sandboxed: sandboxed}
	if a.Timeout != nil {
		spec.Timeout = duration(*a.Timeout, time.Second)
	}
	if c.envelope != nil {
		spec.ID = c.envelope.SessionID
		spec.OnUpdate = func(update sessions.Update, apply func()) { c.Conn.NotifyOf(apply, node.UpdateMethod, update) }
	}
	if spec.Pool, spec.Job = c.Runner.Prepare(command); ctx.Err() != nil {
		return nil, ctx.Err()
	}

	s, err := c.Sessions.Start(spec)
	if sandboxed && errors.Is(err, syscall.ENOENT) {
		return nil, fmt.Errorf("%w; the sandbox has its own /tmp and hides some folders, so give a workdir in the workspace", err)
	}
	if err == nil && (a.Stdin != "" || a.PTY && c.synchronous()) {
		// It fails only if the command has already stopped reading, as it may.
		_, _ = s.Send(sessions.Input{Text: a.Stdin, EOF: true}, nil)
	}
	return s, err
}

func (a *execArgs) plansForSession() bool {
	return a.Background || a.PTY || a.YieldMs != nil || a.WaitFor != ""
}

func (c *call) label(a execArgs) sessions.Label {
	return sessions.Label{Agent: c.agent, Command: string(a.Command), Title: a.Title}
}

// yieldAfter returns how long a command may stay in the foreground.
func (c *call) yieldAfter(a execArgs) time.Duration {
	if c.envelope != nil {
		return time.Duration(c.envelope.YieldMs) * time.Millisecond
	}
	wait := c.Config.Exec.Yield
	switch {
	case a.YieldMs != nil:
		wait = duration(float64(*a.YieldMs), time.Millisecond)
	case a.WaitFor != "":
		wait = waitForYield
	}
	return max(min(wait, c.Config.Exec.MaxYield), config.MinYield)
}

// attend stays with a command for as long as it is in the foreground.
func (c *call) attend(ctx context.Context, s *sessions.Session, a execArgs, pattern *regexp.Regexp) (*Result, error) {
	if c.synchronous() {
		return c.attendToEnd(ctx, s)
	}
	if a.Background && pattern == nil {
		return c.backgrounded(ctx, s), ctx.Err()
	}
	match := s.Expect(pattern)
	if err := c.wait(ctx, s, c.yieldAfter(a), match); err != nil {
		return nil, err
	}
	if pattern == nil && !s.State().Ended() {
		result := c.backgrounded(ctx, s)
		if !result.AtPrompt && !result.Screen && a.YieldMs == nil {
			result.hint("Wait for it with process poll and a timeout, or carry on: its exit will be reported.")
		}
		return result, ctx.Err()
	}

	result, cut, err := c.read(ctx, s, match)
	if err != nil {
		return nil, err
	}
	switch {
	case result.Live():
		c.introduce(s, result)
	case cut:
		result.SessionID, result.Name = s.ID, s.Name()
	}
	return result, nil
}

// attendToEnd leaves the command nothing to wait for, and nothing behind.
func (c *call) attendToEnd(ctx context.Context, s *sessions.Session) (*Result, error) {
	for {
		if err := c.wait(ctx, s, forever, nil); err != nil {
			return nil, err
		}
		if state := s.State(); state.Ended() || state.Survivors != nil {
			break
		}
		s.ReportInputState()
		_, _ = s.Send(sessions.Input{EOF: true}, nil) // a terminal's program may ask again
	}
	if err := s.Kill(ctx); err != nil {
		return nil, err
	}
	result, _, err := c.read(ctx, s, nil)
	return result, err
}

// backgrounded is the result for a command that goes on, even if it has ended
// this instant: that exit is then its session's to report.
func (c *call) backgrounded(ctx context.Context, s *sessions.Session) *Result {
	result := &Result{}
	result.Status = sessions.Running
	if screen := s.FullScreen(ctx); screen != nil {
		result.setScreen(*screen)
	}
	c.addInputState(s, result, s.ReportInputState())
	if !result.Screen {
		result.Tail = new(s.Log().Tail(tailSize))
	}
	c.introduce(s, result)
	return result
}

func (c *call) introduce(s *sessions.Session, result *Result) {
	info := s.Info()
	result.SessionID, result.Name, result.PID = info.SessionID, info.Name, info.PID
	if result.Status == sessions.Running {
		result.TimeoutInMs = s.TimeLeft().Milliseconds()
	}
}

// decideFate keeps a session as far as exec's result promises. An exit is either
// in that result or left to the session: never both, and never neither.
func (c *call) decideFate(s *sessions.Session, result *Result) {
	switch {
	case result.SessionID == "":
		s.Remove()
	case result.Status == sessions.Running:
		s.Background()
		if c.envelope == nil {
			c.request.AfterReply(s.Named)
		}
	case result.ChildrenRunning:
		s.Collect()
		s.Background()
	default:
		s.Retain()
	}
}
