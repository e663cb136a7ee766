package sessions

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"exec-mcp/internal/output"
	"exec-mcp/internal/term"
	"exec-mcp/ptyio"
)

// settleLimit bounds the wait for a screen that never stops changing.
const settleLimit = 200 * time.Millisecond

// Log returns the session's output, to page through or search.
func (s *Session) Log() *output.Log { return s.log }

// A Reading is what is new in a session: its unread output or, while a program
// is full-screen, the screen in place of that.
type Reading struct {
	State   State
	Output  output.Excerpt
	Screen  *term.Screen
	Matched *bool // nil without a Match
}

// Read drains the unread output, unless ctx has ended. Match, which may be nil,
// sees all of it first: what is drained unseen could never match a later wait.
func (s *Session) Read(ctx context.Context, match *Match) (Reading, error) {
	screen := s.FullScreen(ctx)
	match.catchUp(s)
	if err := ctx.Err(); err != nil {
		return Reading{}, err
	}
	// The state comes first, so that an exit never shows without all its output.
	r := Reading{State: s.State()}
	if match != nil {
		s.viewers.mu.Lock() // holds back output for this last, short look
		defer s.viewers.mu.Unlock()
		match.scan(s)
		r.Matched = &match.found
	}
	if screen != nil && r.State.Live() {
		r.Screen = screen
	} else {
		r.Output = s.log.Drain(s.manager.settings.MaxResult, r.State.Status == Failed)
	}
	return r, nil
}

// FullScreen returns the settled screen if a program is full-screen, else nil.
func (s *Session) FullScreen(ctx context.Context) *term.Screen {
	if !s.fullScreen() {
		return nil
	}
	if s.settle(ctx); !s.fullScreen() {
		return nil
	}
	return new(s.terminal.Screen())
}

func (s *Session) fullScreen() bool { return s.terminal != nil && s.terminal.Modes().FullScreen }

// Screen returns what a person would see, once the program has stopped drawing.
func (s *Session) Screen(ctx context.Context) (term.Screen, error) {
	if s.terminal == nil {
		return term.Screen{}, s.noTerminalError()
	}
	s.settle(ctx)
	return s.terminal.Screen(), nil
}

func (s *Session) settle(ctx context.Context) {
	for limit := time.Now().Add(settleLimit); ctx.Err() == nil && s.State().Live(); {
		rest := min(screenQuiet-time.Since(s.activity.last().at), time.Until(limit))
		if rest <= 0 {
			return
		}
		time.Sleep(rest)
	}
}

// Size returns the terminal's size, and false for a session on pipes.
func (s *Session) Size() (ptyio.Size, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size, s.size != ptyio.Size{}
}

// Resize changes the terminal's size. A dimension of 0 stays as it is.
func (s *Session) Resize(size ptyio.Size) error {
	if s.terminal == nil {
		return s.noTerminalError()
	}
	if !s.State().Live() {
		return s.endedError()
	}
	s.job.Flush() // what was drawn for the old size
	s.change(func() {
		size = ptyio.Size{Cols: cmp.Or(size.Cols, s.size.Cols), Rows: cmp.Or(size.Rows, s.size.Rows)}
		s.size = size
	})
	s.terminal.Resize(size.Cols, size.Rows)
	s.log.Resize(size.Cols, size.Rows)
	s.activity.note(false)
	return s.job.Resize(size)
}

// TimeLeft returns how long until the command is killed, or 0 if it will not be.
func (s *Session) TimeLeft() time.Duration {
	if s.deadline.IsZero() {
		return 0
	}
	return max(time.Until(s.deadline), time.Millisecond)
}

func (s *Session) noTerminalError() error {
	return fmt.Errorf("session %s has no terminal: read it with poll or log, or start the command with pty: true", s.ID)
}
