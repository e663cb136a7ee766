// Package policy decides where a command runs and whether it may.
//
// A call goes through Route, then Question. If that gives a question, Ask
// issues a ticket for it, and the call runs only once Redeem accepts the answer.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"exec-mcp/config"
)

// Call is all that an approval is bound to.
type Call struct {
	Agent, Command, Workdir string
	Env                     map[string]string
	Stdin                   string
	PTY, Elevated           bool
	Node, Host              string
	// Forwarded calls came from another exec-mcp, and so run on this machine.
	Forwarded bool
}

// Route is where a call runs.
type Route struct {
	Node      string // empty is this machine
	Sandboxed bool
}

// Policy applies the settings to calls. It is safe for concurrent use.
type Policy struct {
	cfg       *config.Config
	allowlist *allowlist

	mu      sync.Mutex
	tickets map[string]ticket
	always  map[digest]bool
}

// New returns the policy that cfg describes.
func New(cfg *config.Config) (*Policy, error) {
	list, err := newAllowlist(cfg.Exec)
	if err != nil {
		return nil, err
	}
	return &Policy{cfg: cfg, allowlist: list, tickets: map[string]ticket{}, always: map[digest]bool{}}, nil
}

// Route says where c runs, or why it has nowhere to run.
func (p *Policy) Route(c Call) (Route, error) {
	node, err := p.node(c)
	if err != nil {
		return Route{}, err
	}
	route := Route{Node: node, Sandboxed: p.hasSandbox() && !c.Elevated}
	switch {
	case c.Host == "sandbox" && !p.hasSandbox():
		return Route{}, errors.New(`host is "sandbox", but sandbox.mode is off; leave host out, or have the user turn the sandbox on`)
	case c.Host == "sandbox" && c.Elevated:
		return Route{}, errors.New(`host is "sandbox", but elevated leaves the sandbox; give only one of them`)
	case p.elevatesHere(c, route) && !p.cfg.Elevated.Enabled:
		return Route{}, errors.New("elevated is not enabled; leave it out, or have the user set tools.elevated.enabled")
	case node != "" && route.Sandboxed:
		return Route{}, fmt.Errorf(`node %q is outside the sandbox; set elevated (which needs tools.elevated.enabled), or run here with host "sandbox" and no node`, node)
	}
	return route, nil
}

func (p *Policy) node(c Call) (string, error) {
	switch {
	case !slices.Contains([]string{"", "auto", "sandbox", "gateway", "node"}, c.Host):
		return "", fmt.Errorf("unknown host %q; use auto, sandbox, gateway or node", c.Host)
	case c.Forwarded:
		return "", nil
	case c.Host == "sandbox" || c.Host == "gateway":
		if c.Node != "" {
			return "", fmt.Errorf("host %q is this machine, but node is %q; give only one of them", c.Host, c.Node)
		}
		return "", nil
	}
	node := cmp.Or(c.Node, p.cfg.Exec.Node)
	if _, known := p.cfg.Nodes[node]; known || node == "" && c.Host != "node" {
		return node, nil
	}
	names := strings.Join(slices.Sorted(maps.Keys(p.cfg.Nodes)), ", ")
	switch {
	case names == "":
		return "", errors.New("no nodes are configured; leave out node and host to run on this machine")
	case node == "":
		return "", fmt.Errorf(`host is "node", but no node is named; set node to one of: %s`, names)
	}
	return "", fmt.Errorf("unknown node %q; use one of: %s", node, names)
}

func (p *Policy) hasSandbox() bool {
	return p.cfg.Sandbox.Mode != config.SandboxOff && p.cfg.Sandbox.Mode != ""
}

// elevatesHere reports whether tools.elevated governs c. On the way to a node
// with no local sandbox to leave, elevated is for that node alone to judge.
func (p *Policy) elevatesHere(c Call, r Route) bool {
	return c.Elevated && (r.Node == "" || p.hasSandbox())
}

// Question returns an error if c is refused, "" if it may run, and otherwise
// the text to put to the user first.
func (p *Policy) Question(c Call, r Route) (string, error) {
	ask := p.elevatesHere(c, r) && p.cfg.Elevated.Ask
	switch p.cfg.Exec.Mode {
	case config.ModeFull:
	case config.ModeAsk:
		ask = ask || p.allowlist.check(c) != nil
	case config.ModeAllowlist:
		if miss := p.allowlist.check(c); miss != nil {
			return "", fmt.Errorf("refused by tools.exec.allowlist: %w; keep to listed commands (%s), or have the user add to the list", miss, p.allowlist)
		}
	default:
		return "", fmt.Errorf("no command may run: tools.exec.mode is %q, which only the user can change", p.cfg.Exec.Mode)
	}
	if !ask || p.remembers(c) {
		return "", nil
	}
	return question(c, r)
}
