// Package notify tells a client that a command has ended, by every route that
// the client might hear: a pushed message, the next result, a resource, a task.
package notify

import (
	"slices"
	"sync"

	"exec-mcp/internal/transport"
	"exec-mcp/sessions"
)

const (
	// maxRiders bounds the events on one result.
	maxRiders = 10
	// maxRecent lets a subscriber that is slow to read catch up on a burst in
	// which the default maxSessions all end at once.
	maxRecent = 1024
)

// A Notifier queues exit events and delivers them.
type Notifier struct {
	conn    *transport.Conn
	channel bool

	updating sync.Mutex // orders the messages of subscriptions

	mu            sync.Mutex
	unpushed      []sessions.Event
	pushing       bool
	riders        map[string][]sessions.Event // by agent
	recent        []sessions.Event
	subscriptions map[subscription]bool
}

// New returns a notifier for the client on conn. With channel it also wakes
// Claude Code.
func New(conn *transport.Conn, channel bool) *Notifier {
	return &Notifier{
		conn:          conn,
		channel:       channel,
		riders:        map[string][]sessions.Event{},
		subscriptions: map[subscription]bool{},
	}
}

// Add queues an event for every route. It does not block.
func (n *Notifier) Add(event sessions.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !event.Quiet {
		n.recent = append(n.recent[max(len(n.recent)+1-maxRecent, 0):], event)
		if !event.Seen {
			n.riders[event.Agent] = append(n.riders[event.Agent], event)
		}
	}
	n.unpushed = append(n.unpushed, event)
	if !n.pushing {
		n.pushing = true
		go n.pushAll()
	}
}

func (n *Notifier) pushAll() {
	for {
		n.mu.Lock()
		events := n.unpushed
		n.unpushed, n.pushing = nil, len(events) > 0
		n.mu.Unlock()
		if len(events) == 0 {
			return
		}
		for _, event := range events {
			n.push(event)
		}
	}
}

// Seen keeps a session's exit from riding on a result, as one has just shown it.
func (n *Notifier) Seen(s *sessions.Session) {
	s.Seen()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.setRiders(s.Agent, slices.DeleteFunc(n.riders[s.Agent], func(e sessions.Event) bool { return e.SessionID == s.ID }))
}

// TakeRiders returns the events for an agent's next result, and how many remain.
func (n *Notifier) TakeRiders(agent string) (events []sessions.Event, more int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	all := n.riders[agent]
	count := min(len(all), maxRiders)
	n.setRiders(agent, all[count:])
	return all[:count:count], len(all) - count
}

func (n *Notifier) setRiders(agent string, events []sessions.Event) {
	if len(events) == 0 {
		delete(n.riders, agent)
	} else {
		n.riders[agent] = events
	}
}

// Recent returns an agent's latest events, oldest first.
func (n *Notifier) Recent(agent string) []sessions.Event {
	n.mu.Lock()
	defer n.mu.Unlock()
	events := []sessions.Event{}
	for _, event := range n.recent {
		if event.Agent == agent {
			events = append(events, event)
		}
	}
	return events
}
