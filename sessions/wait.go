package sessions

import (
	"context"
	"regexp"
	"time"

	"exec-mcp/internal/output"
)

// catchUpLimit is enough for most patterns to get through a full log.
const catchUpLimit = time.Second

// A Match looks for a pattern in a session's output, or on its screen.
type Match struct {
	pattern *regexp.Regexp
	watch   *output.Watch
	tried   uint64 // the output that the screen was last tried with, or must be newer than
	found   bool
}

// Expect looks for pattern in the unread output and all that follows. A nil
// pattern gives a nil Match, which waits for nothing.
func (s *Session) Expect(pattern *regexp.Regexp) *Match {
	if pattern == nil {
		return nil
	}
	return &Match{pattern: pattern, watch: s.log.Watch(pattern)}
}

// scan tries what is new, and reports whether there is more to try at once.
func (m *Match) scan(s *Session) (more bool) {
	switch {
	case m == nil || m.found:
	case !s.fullScreen():
		m.found, more = m.watch.Scan()
	case s.activity.last().outputs != m.tried:
		m.tried = s.activity.last().outputs
		m.found = m.pattern.MatchString(s.terminal.Screen().Text)
	}
	return more && !m.found
}

// catchUp scans all that is left, unless a slow pattern would take too long.
func (m *Match) catchUp(s *Session) {
	for limit := time.Now().Add(catchUpLimit); m.scan(s) && time.Now().Before(limit); {
	}
}

// Wait returns at the first of the exit, a match, a new prompt and the limit.
// Once an exit has been polled, the end of the children stands in for it.
func (s *Session) Wait(ctx context.Context, limit time.Duration, match *Match) error {
	exitKnown := s.Collected()
	deadline := time.Now().Add(limit)
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for ctx.Err() == nil {
		changed, active := s.changed.wait(), s.activity.wait()
		state := s.State()
		more := match.scan(s)
		sleep := time.Until(deadline)
		switch {
		case match != nil && match.found, sleep <= 0:
			return nil
		case more:
			continue
		case !state.Live(), state.Ended() && !exitKnown, state.Survivors != nil:
			return nil
		}

		watchesOutput := match != nil
		if s.writable() {
			p, isNew, again := s.prompt()
			if isNew && (match == nil || p.blocked) {
				return nil
			}
			// While probes come quickly, a flood need not wake this loop as well.
			sleep, watchesOutput = min(sleep, again), watchesOutput || again > sureQuiet
		}
		if !watchesOutput {
			active = nil
		}
		timer.Reset(sleep)
		select {
		case <-changed:
		case <-active:
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
