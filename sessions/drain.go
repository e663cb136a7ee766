package sessions

import (
	"context"
	"errors"
)

// A Hold makes a manager refuse new commands.
type Hold struct {
	manager *Manager
	caller  int
}

// Drain refuses new commands until the hold is released or Resume is called.
// The job that holds the process caller is not waited for.
func (m *Manager) Drain(caller int) *Hold {
	hold := &Hold{manager: m, caller: caller}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.holds[hold] = true
	return hold
}

// Resume releases every hold.
func (m *Manager) Resume() {
	m.mu.Lock()
	clear(m.holds)
	m.mu.Unlock()
	m.changed.fire()
}

// Draining reports whether new commands are refused.
func (m *Manager) Draining() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.holds) > 0
}

// Release undoes this hold alone.
func (h *Hold) Release() {
	h.manager.mu.Lock()
	defer h.manager.mu.Unlock()
	delete(h.manager.holds, h)
}

func (h *Hold) held() bool {
	h.manager.mu.Lock()
	defer h.manager.mu.Unlock()
	return h.manager.holds[h]
}

// Wait returns once no command runs, or else, when ctx ends, those that do.
// A removed session counts until its processes are gone.
func (h *Hold) Wait(ctx context.Context) (running []*Session, err error) {
	own := map[*Session]bool{}
	for _, s := range h.manager.Select(func(s *Session) bool { return s.holds(h.caller) }) {
		own[s] = true
	}
	for {
		changed := h.manager.changed.wait()
		if !h.held() {
			return nil, errors.New("the server was resumed meanwhile")
		}
		running = h.manager.Select(func(s *Session) bool { return s.State().Live() && !own[s] })
		if len(running) == 0 || ctx.Err() != nil {
			return running, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
