package sessions

import (
	"context"
	"regexp"
	"time"

	"exec-mcp/internal/output"
)

// A Match looks for a pattern in a session's output, or on its screen.
type Match struct {
	pattern *regexp.Regexp
	watch   *output.Watch
	tried   uint64 // the output that the screen was last tried with, or must be newer than
}

// Expect looks for pattern in the unread output and all that follows. A nil
// pattern gives a nil Match, which waits for nothing.
func (s *Session) Expect(pattern *regexp.Regexp) *Match {
	if pattern == nil {
		return nil
	}
	return &Match{pattern: pattern, watch: s.log.Watch(pattern)}
}

// scan reports a match, or else whether there is more to search at once.
func (m *Match) scan(s *Session) (matched, more bool) {
	if m == nil {
		return false, false
	}
	if matched, more = m.watch.Scan(); matched || !s.fullScreen() {
		return matched, more
	}
	if outputs := s.activity.last().outputs; outputs != m.tried {
		m.tried = outputs
		matched = m.pattern.MatchString(s.terminal.Screen().Text)
	}
	return matched, more
}

// Wait returns at the first of the exit, a match, a new prompt and the limit.
// Once an exit has been polled, the end of the children stands in for it.
func (s *Session) Wait(ctx context.Context, limit time.Duration, match *Match) (matched bool, err error) {
	_, exitKnown := s.Exit()
	deadline := time.Now().Add(limit)
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for ctx.Err() == nil {
		changed, active := s.changed.wait(), s.activity.wait()
		state := s.State()
		matched, more := match.scan(s)
		sleep := time.Until(deadline)
		switch {
		case matched, sleep <= 0:
			return matched, nil
		case more:
			continue
		case !state.Live(), state.Ended() && !exitKnown, state.Survivors != nil:
			return false, nil
		}

		watchesOutput := match != nil
		if s.writable() {
			p, isNew, again := s.prompt()
			if isNew && (match == nil || p.blocked) {
				matched, _ = match.scan(s) // the probe may have brought in more output
				return matched, nil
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
	return false, ctx.Err()
}
