package tools

import (
	"cmp"
	"context"
	"errors"
	"time"

	"exec-mcp/internal/output"
	"exec-mcp/ptyio"
	"exec-mcp/sessions"
)

const (
	// defaultPage is how many lines log shows when it is not told which.
	defaultPage = 200
	// A timeout under implausibleWait was probably meant in seconds, as exec's is.
	implausibleWait = 100 * time.Millisecond
)

func (c *call) list(ctx context.Context, _ *processCall) (*Result, error) {
	c.yield()
	listed := c.Sessions.List(c.agent)
	remote := c.remoteInputStates(ctx, listed)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result := &Result{Sessions: make([]sessions.Info, len(listed))}
	for i, s := range listed {
		info := s.Info()
		if info.InputState = remote[s.ID]; s.Node == "" || !info.Live() {
			info.InputState = s.InputState()
		}
		c.seen(s, info.State)
		result.Sessions[i] = info
	}
	return result, nil
}

func (c *call) poll(ctx context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	result, err := c.await(ctx, s, p, s.Expect(p.pattern))
	if err == nil && p.limit == 0 && result.Status == sessions.Running && result.body() == "" && !result.AtPrompt {
		result.hint("Give timeout (ms) or waitFor to wait instead of polling again.")
	}
	return result, err
}

// await waits as the call asks, and then drains the session.
func (c *call) await(ctx context.Context, s *sessions.Session, p *processCall, match *sessions.Match) (*Result, error) {
	if err := c.wait(ctx, s, p.limit, match); err != nil {
		return nil, err
	}
	result, _, err := c.read(ctx, s, match)
	if err != nil {
		return nil, err
	}
	result.SessionID, result.Name = s.ID, s.Name()
	ranOut := result.Status == sessions.Running && !result.AtPrompt && (match == nil || !*result.Matched)
	if ranOut && p.limit > 0 && p.limit < min(implausibleWait, c.Config.Exec.MaxPoll) {
		result.hint("This timeout is in milliseconds.")
	}
	return result, nil
}

func (c *call) pollAny(ctx context.Context, p *processCall) (*Result, error) {
	if p.pattern != nil {
		return nil, errors.New("waitFor needs a sessionId: without one, poll only waits for an exit")
	}
	c.yield()
	stopProgress := c.reportProgress(nil)
	s, running, err := c.Sessions.NextExit(ctx, c.agent, p.limit)
	stopProgress()
	if err != nil {
		return nil, err
	}
	if s != nil {
		// The exit is claimed, so it is read and returned even if the call is cancelled now.
		p.SessionID, p.limit, c.claimedExit = s.ID, 0, true
		return c.runOn(context.WithoutCancel(ctx), s, p)
	}

	result := &Result{Output: new("")}
	if running == 0 {
		result.hint("Nothing is running that has an exit left to report.")
	} else {
		result.Status = sessions.Running
		result.hint("No new exit; %d still running: give timeout (ms) to wait for one.", running)
	}
	return result, nil
}

func (c *call) log(_ context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	pattern, err := compile("grep", p.Grep)
	if err != nil {
		return nil, err
	}
	result := resultFor(s, s.State())
	c.addInputState(s, result, s.InputState())

	var page output.Excerpt
	switch size := c.Config.Exec.MaxResult; {
	case pattern != nil:
		c.yield() // a page is quick, but a search may not be
		page = s.Log().Grep(pattern, *cmp.Or(p.Offset, new(0)), p.Limit, p.Context, size)
		result.Matches = &page.Matches
	case p.Offset != nil:
		page = s.Log().Page(*p.Offset, p.Limit, size)
	case p.Limit > 0:
		page = s.Log().Page(-1, p.Limit, size)
	default:
		if page = s.Log().End(defaultPage, size); page.Offset > 0 {
			result.hint("There are earlier lines: offset and limit page through them, and grep searches them.")
		}
	}
	if pattern == nil {
		result.Offset = &page.Offset
	}
	result.Output, result.TotalLines = &page.Text, &page.TotalLines
	result.NextOffset, result.DroppedLines = page.NextOffset, page.DroppedLines
	return result, nil
}

func (c *call) write(ctx context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	if p.Text == "" && !p.EOF {
		return nil, errors.New("write needs data, or eof: true; poll only reads")
	}
	return c.send(ctx, s, p, sessions.Input{Text: p.Text, EOF: p.EOF})
}

func (c *call) sendKeys(ctx context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	if p.Literal == "" && p.Hex == nil && p.Keys == nil {
		return nil, errors.New("send-keys needs keys, literal or hex")
	}
	return c.send(ctx, s, p, sessions.Input{Text: p.Literal, Hex: p.Hex, Keys: p.Keys})
}

func (c *call) submit(ctx context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	return c.send(ctx, s, p, sessions.Input{Text: p.Text, Keys: []string{"Enter"}})
}

func (c *call) paste(ctx context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	if p.Text == "" {
		return nil, errors.New("paste needs text")
	}
	return c.send(ctx, s, p, sessions.Input{Text: p.Text, Paste: true, Bracketed: p.Bracketed})
}

func (c *call) send(ctx context.Context, s *sessions.Session, p *processCall, input sessions.Input) (*Result, error) {
	state := s.State() // an exit after this is left to be announced
	match, err := s.Send(input, p.pattern)
	switch {
	case err != nil:
		return nil, err
	case p.polls():
		return c.await(ctx, s, p, match)
	}
	return resultFor(s, state), nil
}

func (c *call) kill(ctx context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	state := s.State()
	if p.Signal != "" {
		return resultFor(s, state), s.Signal(p.Signal)
	}
	c.yield()
	defer c.reportProgress(s)()
	if err := s.Kill(ctx); err != nil {
		return nil, err
	}
	result := resultFor(s, s.State())
	switch {
	case !state.Live():
		result.hint("It had already ended.")
	case state.ChildrenRunning && !result.ChildrenRunning:
		result.hint("What it had left running is now gone.")
	}
	return result, nil
}

func (c *call) clear(ctx context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	if s.State().Live() {
		return nil, errors.New("session " + s.ID + " is still running: kill it first, or use remove")
	}
	return c.remove(ctx, s, p)
}

func (*call) remove(_ context.Context, s *sessions.Session, _ *processCall) (*Result, error) {
	result := resultFor(s, s.State())
	s.Remove()
	if result.Removed, result.ChildrenRunning = true, false; !result.Ended() {
		result.Status = sessions.Killed
	}
	return result, nil
}

func (c *call) screen(ctx context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	c.yield()
	screen, err := s.Screen(ctx)
	if err != nil {
		return nil, err
	}
	result := resultFor(s, s.State())
	result.setScreen(screen)
	if p.Image {
		png, err := screen.PNG()
		if err != nil {
			return nil, err
		}
		result.setImage(png)
	}
	return result, nil
}

func (*call) resize(_ context.Context, s *sessions.Session, p *processCall) (*Result, error) {
	if p.Cols == 0 && p.Rows == 0 {
		return nil, errors.New("resize needs cols, rows or both")
	}
	if err := checkSize(p.Cols, p.Rows); err != nil {
		return nil, err
	}
	return resultFor(s, s.State()), s.Resize(ptyio.Size{Cols: p.Cols, Rows: p.Rows})
}
