// Package ptyio starts commands on pipes or terminals, and ends them.
//
// A [Pool] hands each command to a keeper process (see package keeper) and
// returns a [Job]. The job copies the command's output and reports its end;
// Job.Stop ends every process of it. Nothing need be done at shutdown: keepers
// end their jobs when this process's end of their socket closes.
package ptyio

import (
	"os/exec"
	"sync"
)

// maxSpares covers a few parallel calls; each spare costs about 1 MiB.
const maxSpares = 4

// A Confinement is a sandbox for keepers, and so for all that they start.
type Confinement interface {
	// Wrap rewrites cmd to run confined. The caller closes cmd.ExtraFiles.
	Wrap(cmd *exec.Cmd) error
	// Fingerprint changes when what Wrap made earlier is no longer good.
	Fingerprint() string
}

// A Pool starts keepers ahead of need, which hides their start-up time.
type Pool struct {
	confinement Confinement

	mu      sync.Mutex
	spares  []*helper
	warming bool
}

// NewPool returns a pool whose commands run in confinement, which may be nil.
func NewPool(confinement Confinement) *Pool { return &Pool{confinement: confinement} }

// Warm starts a spare keeper in the background, if there is none.
func (p *Pool) Warm() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.spares) > 0 || p.warming {
		return
	}
	p.warming = true
	go func() {
		// A failure comes again, and is reported, when a command needs the keeper.
		if h, err := startHelper(p.confinement, p.fingerprint()); err == nil {
			p.put(h)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.warming = false
	}()
}

func (p *Pool) fingerprint() string {
	if p.confinement == nil {
		return ""
	}
	return p.confinement.Fingerprint()
}

func (p *Pool) get() (*helper, error) {
	defer p.Warm()
	fingerprint := p.fingerprint()
	for h := p.pop(); h != nil; h = p.pop() {
		if h.fingerprint == fingerprint {
			return h, nil
		}
		go h.dismiss()
	}
	return startHelper(p.confinement, fingerprint)
}

func (p *Pool) pop() *helper {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.spares) == 0 {
		return nil
	}
	h := p.spares[len(p.spares)-1]
	p.spares = p.spares[:len(p.spares)-1]
	return h
}

func (p *Pool) put(h *helper) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.spares) == maxSpares {
		go h.dismiss()
		return
	}
	p.spares = append(p.spares, h)
}
