package tools

import (
	"context"
	"regexp"
	"time"

	"exec-mcp/sessions"
)

// hintReach is how much of a failed command's output is searched for its cause.
const hintReach = 2000

// wantsTerminal matches what programs say when nobody can answer them.
var wantsTerminal = regexp.MustCompile(`(?i)not a (tty|terminal)|terminal is required|no tty|EOFError|/dev/tty|terminal prompts disabled`)

// wait waits on a session, with progress for a client that asked for it.
func (c *call) wait(ctx context.Context, s *sessions.Session, limit time.Duration, match *sessions.Match) error {
	c.yield()
	defer c.reportProgress(s)()
	return s.Wait(ctx, limit, match)
}

// read drains a session into a result that does not yet name it, and reports
// whether some of the output is left only in the log.
func (c *call) read(ctx context.Context, s *sessions.Session, match *sessions.Match) (result *Result, cut bool, err error) {
	// Asked first, since looking for a prompt may bring in its text.
	input := s.ReportInputState()
	reading, err := s.Read(ctx, match)
	if err != nil {
		return nil, false, err
	}
	result = &Result{Matched: reading.Matched}
	result.State = reading.State
	if result.Live() {
		c.addInputState(s, result, input)
	}
	if reading.Screen != nil {
		result.setScreen(*reading.Screen)
		return result, false, nil
	}

	out := reading.Output
	result.Output, result.OmittedLines, result.DroppedLines = &out.Text, out.OmittedLines, out.DroppedLines
	if out.Cut || out.DroppedLines > 0 {
		result.TotalLines = &out.TotalLines
	}
	switch {
	case out.Cut && c.synchronous():
		result.hint("The output was cut: run it again through grep, head or tail for the rest.")
	case out.Cut:
		result.hint("Read the rest with process log, sessionId %s and offset %d, or search it with grep.", s.ID, out.OmittedFrom)
	}
	if c.claimedExit || !s.Collected() {
		c.explainEnd(s, result)
	}
	return result, out.Cut, nil
}

func (c *call) addInputState(s *sessions.Session, result *Result, input sessions.InputState) {
	if result.InputState = input; input.SecretPrompt {
		result.hint("Do not ask for the secret: the user can type it unseen by running `%s %s` in a terminal; then poll with a timeout.", c.AttachCommand, s.ID)
	}
}

// explainEnd adds a hint where the way a command ended calls for another call.
func (c *call) explainEnd(s *sessions.Session, result *Result) {
	switch {
	case result.ChildrenRunning:
		result.hint("What it left running lives on in this session: poll reads it, kill ends it.")
	case result.TimedOut:
		result.hint("Give a larger timeout (in seconds), or 0 for none.")
	case result.Status == sessions.Failed:
		tail := s.Log().Tail(hintReach)
		if s.Sandboxed {
			result.hint("%s", c.Sandbox.Hint(tail))
		}
		if _, terminal := s.Size(); !terminal && !c.synchronous() && wantsTerminal.MatchString(tail) {
			result.hint("It seems to want input: run it again with pty: true.")
		}
	}
}
