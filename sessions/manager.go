// Package sessions keeps track of commands from their start until they expire.
//
// [Manager.Start] makes a [Session], whose one goroutine copies output into a
// log and records the end. Callers [Session.Wait] for something to happen and
// then [Session.Read] it. Whoever started a session decides its fate: Background
// lists it, Retain keeps its output, Remove forgets it. A command on another
// machine has a session too, which [Manager.Mirror] makes and updates keep true.
package sessions

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"exec-mcp/config"
	"exec-mcp/internal/output"
	"exec-mcp/internal/secret"
)

// A Manager holds the sessions of all agents.
type Manager struct {
	settings config.Exec
	secrets  secret.Set
	budget   *output.Budget
	onExit   func(Event)
	changed  signal // a session has ended or gone

	mu       sync.Mutex
	sessions map[string]*Session
	live     int
	holds    map[*Hold]bool
}

// NewManager returns an empty manager. It calls onExit, which must not block,
// once for the exit of each backgrounded command.
func NewManager(settings config.Exec, secrets secret.Set, onExit func(Event)) *Manager {
	return &Manager{
		settings: settings,
		secrets:  secrets,
		budget:   output.NewBudget(settings.MaxTotalOutput),
		onExit:   onExit,
		sessions: map[string]*Session{},
		holds:    map[*Hold]bool{},
	}
}

// admit counts s as live and gives it an id, unless it brings its own.
func (m *Manager) admit(s *Session) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case len(m.holds) > 0:
		return errors.New("the server is draining for a restart and takes no new commands: try later, or ask the user to run `exec-mcp resume`")
	case m.live >= m.settings.MaxSessions:
		return fmt.Errorf("%d commands are running, which is maxSessions: kill one, or wait for one to end", m.live)
	case m.sessions[s.ID] != nil:
		return fmt.Errorf("session %s exists already", s.ID)
	}
	for s.ID == "" || m.sessions[s.ID] != nil {
		s.ID = newID()
	}
	m.sessions[s.ID] = s
	m.live++
	return nil
}

// newID passes over ids such as 12345e78, which clients turn into numbers.
func newID() string {
	for {
		id := uuid.NewString()[:8]
		if _, err := strconv.ParseFloat(id, 64); errors.Is(err, strconv.ErrSyntax) {
			return id
		}
	}
}

func (m *Manager) noteDone() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.live--
}

func (m *Manager) forget(s *Session) {
	m.mu.Lock()
	if m.sessions[s.ID] == s {
		delete(m.sessions, s.ID)
	}
	m.mu.Unlock()
	s.log.Release()
}

// Find returns a session of any agent, unless it was removed.
func (m *Manager) Find(id string) (*Session, bool) {
	m.mu.Lock()
	s := m.sessions[id]
	m.mu.Unlock()
	return s, s != nil && s.isReachable()
}

// Get returns one of an agent's sessions.
func (m *Manager) Get(agent, id string) (*Session, error) {
	if s, ok := m.Find(id); ok && s.Agent == agent {
		return s, nil
	}
	for _, s := range m.List(agent) {
		if s.Name() == id || strings.HasPrefix(s.ID, id) {
			return nil, fmt.Errorf("no session %q: did you mean sessionId %s, %q?", id, s.ID, s.Name())
		}
	}
	return nil, fmt.Errorf("no session %.40q: it may have expired or been cleared; action list shows those that exist", id)
}

// Select returns the sessions that keep accepts, newest first.
func (m *Manager) Select(keep func(*Session) bool) []*Session {
	m.mu.Lock()
	all := slices.Collect(maps.Values(m.sessions))
	m.mu.Unlock()
	all = slices.DeleteFunc(all, func(s *Session) bool { return !keep(s) })
	slices.SortFunc(all, func(a, b *Session) int { return b.Started.Compare(a.Started) })
	return all
}

// List returns an agent's backgrounded sessions, newest first.
func (m *Manager) List(agent string) []*Session {
	return m.Select(func(s *Session) bool { return s.Agent == agent && s.Listed() })
}

// NextExit claims the agent's oldest exit that has not been polled, waiting up
// to limit for one. Without one it returns how many commands still run.
func (m *Manager) NextExit(ctx context.Context, agent string, limit time.Duration) (exited *Session, running int, err error) {
	deadline := time.NewTimer(limit)
	defer deadline.Stop()
	for ctx.Err() == nil {
		changed := m.changed.wait()
		if exited, running = m.oldestExit(agent); exited != nil {
			if exited.Collect() {
				return exited, running, nil
			}
			continue // another poll was quicker
		}
		if running == 0 {
			return nil, 0, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		case <-deadline.C:
			return nil, running, nil
		}
	}
	return nil, 0, ctx.Err()
}

func (m *Manager) oldestExit(agent string) (oldest *Session, running int) {
	var oldestAt time.Time
	for _, s := range m.List(agent) {
		at, collected := s.exit()
		if at.IsZero() {
			running++
		} else if !collected && (oldest == nil || at.Before(oldestAt)) {
			oldest, oldestAt = s, at
		}
	}
	return oldest, running
}
