package sessions

import (
	"sync"
	"time"

	"exec-mcp/internal/output"
	"exec-mcp/internal/term"
	"exec-mcp/ptyio"
)

// A Session is one command: its state, its output and its input.
type Session struct {
	ID, Agent string
	Node      string // empty for this machine
	Started   time.Time
	Sandboxed bool

	manager *Manager
	name    func() string
	log     *output.Log

	// Set before anyone but the starter can reach the session. A mirror has neither.
	job      *ptyio.Job
	terminal *term.Terminal
	deadline time.Time // zero for none

	changed  signal // the state
	activity activity
	prompts  promptCache
	viewers  viewers

	mu      sync.Mutex
	pid     int
	size    ptyio.Size // zero on pipes
	state   State
	endedAt time.Time
	tail    string // at the end, for the event
	cause   stopCause
	expiry  *time.Timer
	fate    fate
	// The agent's knowledge: of the session, of its exit, and of its last output.
	named, seen, collected bool
}

// A fate is what was decided for a session. It only moves forward.
type fate int

const (
	starting   fate = iota
	foreground      // its exec call is still waiting
	retained        // reachable by id
	listed
	removed
)

// Name returns the title, or the command's verb and target.
func (s *Session) Name() string { return s.name() }

// State returns the present state. Once that has ended, all the shell's output
// can be read.
func (s *Session) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// Info describes the session, without its input state.
func (s *Session) Info() Info {
	name := s.Name()
	s.mu.Lock()
	defer s.mu.Unlock()
	info := Info{SessionID: s.ID, Name: name, Node: s.Node, PID: s.pid, State: s.state, RuntimeMs: s.state.DurationMs}
	if s.state.Live() {
		info.RuntimeMs = max(time.Since(s.Started).Milliseconds(), 1)
	}
	return info
}

// Listed reports whether the session was backgrounded and is not removed.
func (s *Session) Listed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fate == listed
}

func (s *Session) isReachable() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fate != starting && s.fate != removed
}

// Collected reports whether the exit has been polled.
func (s *Session) Collected() bool {
	_, collected := s.exit()
	return collected
}

func (s *Session) exit() (at time.Time, collected bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.endedAt, s.collected
}

// Background lists the session. Its exit is announced only after Named.
func (s *Session) Background() { s.change(func() { s.fate = max(s.fate, listed) }) }

// Named says that the agent has been sent the result that names the session.
func (s *Session) Named() { s.change(func() { s.named = true }) }

// Retain keeps a finished foreground command's output, unlisted, for as long as
// nothing else needs the room.
func (s *Session) Retain() {
	s.log.MarkExpendable()
	s.change(func() { s.fate = max(s.fate, retained) })
}

// Remove hides the session at once, and forgets it when its processes are gone.
func (s *Session) Remove() {
	s.stop(onRequest)
	s.change(func() { s.fate = removed })
}

// Seen says that a result has shown the agent the exit.
func (s *Session) Seen() { s.change(func() { s.seen = true }) }

// Collect marks the exit as polled, and reports whether this was the first time.
func (s *Session) Collect() (first bool) {
	s.change(func() { first, s.collected = !s.collected, true })
	return first
}

// Update records a change of state. Those that come after the last are ignored.
func (s *Session) Update(u Update) {
	s.change(func() {
		if !s.state.Live() {
			return
		}
		if u.Ended() && !s.state.Ended() {
			s.endedAt, s.tail = time.Now(), s.manager.secrets.Mask(u.Tail) // a node knows only its own
		}
		if s.state = u.State; !s.state.Live() {
			s.manager.noteDone()
		}
	})
}

// change is the one way to alter a session. It then does whatever has come due.
func (s *Session) change(alter func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	announced := func() bool { return s.named && s.state.Ended() }
	before := announced()
	alter()
	if !before && announced() && s.fate == listed {
		s.announce()
	}
	switch {
	case s.state.Live():
	case s.fate == removed:
		if s.expiry != nil {
			s.expiry.Stop()
		}
		s.manager.forget(s)
	case s.expiry == nil && s.fate >= retained:
		s.expiry = time.AfterFunc(s.manager.settings.Cleanup, s.Remove)
	}
	s.changed.fire()
	s.manager.changed.fire()
}

func (s *Session) announce() {
	settings := s.manager.settings
	silentSuccess := s.state.Status == Completed && s.tail == ""
	s.manager.onExit(Event{
		Event: "exit", SessionID: s.ID, Name: s.Name(), Node: s.Node, State: s.state, Tail: s.tail,
		Agent: s.Agent, Seen: s.seen,
		Quiet: !settings.NotifyOnExit || s.state.Status == Killed || silentSuccess && !settings.NotifyOnExitEmptySuccess,
	})
}
