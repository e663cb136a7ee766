package sessions

import (
	"regexp"
	"sync"
	"time"

	"exec-mcp/ptyio"
)

// How long a job must have been quiet before it counts as being at a prompt.
const (
	// sureQuiet lets a pipeline pass on what its first program has just read.
	sureQuiet = 2 * time.Millisecond
	// screenQuiet lets a full-screen program finish a redraw made in pieces.
	screenQuiet = 30 * time.Millisecond
	// doubtfulQuiet is for a job that may only have paused in mid-line.
	doubtfulQuiet = 120 * time.Millisecond
	// rarestProbe keeps a prompt from going unnoticed for over 250 ms.
	rarestProbe = 200 * time.Millisecond
)

// The ends of lines that read as a request, for when the kernel will not tell.
// A shell's prompt counts only in raw mode, where a line editor is at work.
var (
	question    = regexp.MustCompile(`[:?>\])] ?$`)
	shellPrompt = regexp.MustCompile(`[$#%] $`)
)

// A prompt is a job seen waiting for input.
type prompt struct {
	found   bool
	secret  bool
	blocked bool   // after an unfinished line, and nothing but input can move it
	line    string // that unfinished line
	events  uint64 // the activity up to it
}

// evidence is all that is known when judging whether a job is at a prompt.
type evidence struct {
	ptyio.Probe
	line       string // the unfinished last line
	repeats    bool   // line was the last prompt too
	fullScreen bool
	noCursor   bool
}

// quietNeeded returns how long the job must have been quiet for the evidence to
// mean a prompt, or false if it does not mean one.
func (e evidence) quietNeeded() (time.Duration, bool) {
	asks := e.line != ""
	switch e.Stance {
	case ptyio.Ignoring:
		return 0, false
	case ptyio.Unknown:
		asks = asks && e.Secret || question.MatchString(e.line) || e.Raw && shellPrompt.MatchString(e.line)
	case ptyio.Reading:
		asks = true
	case ptyio.Watching:
		asks = asks || e.Raw && e.noCursor // a menu drawn in place
	}
	switch {
	case !asks && !e.fullScreen:
		return 0, false
	case e.Busy:
		return doubtfulQuiet, true
	case e.fullScreen:
		return screenQuiet, true
	case e.Stance == ptyio.Reading || e.repeats:
		return sureQuiet, true
	}
	return doubtfulQuiet, true
}

// promptCache lets any number of waiters share one probe.
type promptCache struct {
	mu       sync.Mutex
	latest   prompt
	staleAt  time.Time
	reported prompt // the last one that a result showed
}

// prompt tells whether the job is at a prompt, and when to ask again.
func (s *Session) prompt() (p prompt, isNew bool, again time.Duration) {
	c := &s.prompts
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := s.activity.last(); c.latest.events != now.events || time.Now().After(c.staleAt) {
		c.latest, again = s.probe(now, c.reported.line)
		c.staleAt = time.Now().Add(again)
	}
	return c.latest, c.latest.found && c.latest.events != c.reported.events, time.Until(c.staleAt)
}

func (s *Session) probe(before moment, lastPrompt string) (p prompt, again time.Duration) {
	p.events = before.events
	quiet := time.Since(before.at)
	if quiet < sureQuiet {
		return p, sureQuiet - quiet
	}
	e := evidence{Probe: s.job.Probe()}
	// What the job printed before it blocked may not have been read yet.
	if s.job.Flush(); s.activity.last().events != before.events {
		return p, sureQuiet
	}
	e.line, e.fullScreen = s.log.OpenLine(), s.fullScreen()
	e.repeats = e.line != "" && e.line == lastPrompt
	e.noCursor = s.terminal != nil && s.terminal.Modes().HiddenCursor

	again = min(quiet/2, rarestProbe)
	if needed, ok := e.quietNeeded(); !ok {
		return p, again
	} else if quiet < needed {
		return p, min(again, needed-quiet)
	}
	p.found, p.secret, p.line = true, e.Secret, e.line
	p.blocked = e.Stance == ptyio.Reading && e.line != "" && !e.fullScreen
	return p, again
}

// InputState tells whether the session takes input, and is waiting for some.
func (s *Session) InputState() InputState {
	state, _ := s.inputState()
	return state
}

func (s *Session) inputState() (InputState, prompt) {
	state := InputState{StdinWritable: new(s.writable())}
	if s.Node != "" || !s.State().Live() {
		return state, prompt{}
	}
	idle := max(time.Since(s.activity.last().at), 0)
	state.IdleMs = idle.Milliseconds()
	if !*state.StdinWritable {
		return state, prompt{}
	}
	p, _, _ := s.prompt()
	state.WaitingForInput = idle > s.manager.settings.InputWaitIdle
	state.AtPrompt, state.SecretPrompt = p.found, p.secret
	return state, p
}

// ReportInputState is InputState for the result of a wait. A prompt that it
// shows will not end a later wait.
func (s *Session) ReportInputState() InputState {
	state, p := s.inputState()
	if p.found {
		s.prompts.mu.Lock()
		defer s.prompts.mu.Unlock()
		s.prompts.reported = p
	}
	return state
}
