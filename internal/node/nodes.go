// Package node reaches other exec-mcp servers through commands such as ssh.
//
// A call is forwarded as an ordinary MCP request that carries an [Envelope].
// The node then reports each change of that session in an [UpdateMethod]
// notification, which keeps the session's mirror on this side true.
package node

import (
	"context"
	"os"
	"sync"

	"exec-mcp/config"
	"exec-mcp/ptyio"
	"exec-mcp/sessions"
)

const (
	// EnvelopeKey is the _meta field that marks a call as forwarded.
	EnvelopeKey = "exec-mcp/forwarded"
	// UpdateMethod is the notification whose params are a sessions.Update.
	UpdateMethod = "notifications/exec-mcp/session"
)

// An Envelope tells a node what the forwarding server has decided.
type Envelope struct {
	SessionID   string `json:"sessionId,omitempty"`   // for exec: the id to give its session
	YieldMs     int64  `json:"yieldMs,omitempty"`     // for exec: how long to wait
	Synchronous bool   `json:"synchronous,omitempty"` // the process tool is denied
}

// A Starter starts a node's command with its stdin open.
type Starter func(argv []string, stderr *os.File) (*ptyio.Job, error)

// Nodes holds the links to the configured nodes.
type Nodes struct {
	settings map[string]config.Node
	start    Starter

	mu    sync.Mutex
	links map[string]*Link
}

// New opens no link until one is needed.
func New(settings map[string]config.Node, start Starter) *Nodes {
	return &Nodes{settings: settings, start: start, links: map[string]*Link{}}
}

// Open returns the link to a node, connecting if there is none.
func (n *Nodes) Open(ctx context.Context, name string) (*Link, error) {
	n.mu.Lock()
	link := n.links[name]
	if link == nil || link.Err() != nil {
		link = newLink(name)
		n.links[name] = link
		go link.run(n.start, n.settings[name].Command)
	}
	n.mu.Unlock()

	select {
	case <-link.ready:
		return link, nil
	case <-link.life.Done():
		return nil, link.Err()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Holding returns the link on which a session was started, or nil if the session
// is local or that link has dropped.
func (n *Nodes) Holding(s *sessions.Session) *Link {
	n.mu.Lock()
	defer n.mu.Unlock()
	if link := n.links[s.Node]; link != nil && link.Err() == nil && link.opened.Before(s.Started) {
		return link
	}
	return nil
}
