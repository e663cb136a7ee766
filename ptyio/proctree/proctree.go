// Package proctree finds the processes below another one, and ends them.
package proctree

import (
	"fmt"
	"os"
	"syscall"
)

// A Process is a snapshot of one live process.
type Process struct {
	PID, Parent    int
	Group, Session int
	Foreground     int // the foreground group of its terminal
	Name           string
	Threads        int // 0 where the system does not tell
	Running        bool
	Stopped        bool

	started         uint64 // tells it from a later process with the same PID
	ignores, traps  signalSet
	awaitingReaping bool
}

type signalSet uint64

func (s signalSet) has(sig syscall.Signal) bool { return s&(1<<(sig-1)) != 0 }

// Names describes processes to a person.
func Names(processes []Process) (names []string) {
	for _, p := range processes {
		names = append(names, fmt.Sprintf("%q (pid %d)", p.Name, p.PID))
	}
	return names
}

// current returns a new snapshot if this very process, and not an heir to its PID, lives.
func (p Process) current() (now Process, alive bool) {
	now, ok := lookup(p.PID)
	return now, ok && now.started == p.started && !now.awaitingReaping
}

// signal is best effort: what it fails to end shows up as a survivor.
func (p Process) signal(sig syscall.Signal) {
	// On Linux the handle pins the process, so the check below holds for the signal.
	handle, err := os.FindProcess(p.PID)
	if err != nil {
		return
	}
	if _, alive := p.current(); alive {
		_ = handle.Signal(sig)
	}
	_ = handle.Release()
}

// Around returns what is left of leader's work without relying on leader as a
// parent: its children, its session, and all below those. Parents come first.
func Around(leader int) []Process {
	var found []Process
	children := map[int][]Process{}
	for _, p := range all() {
		switch {
		case p.PID == leader || p.awaitingReaping:
		case p.Parent == leader || p.Session == leader:
			found = append(found, p)
		default:
			children[p.Parent] = append(children[p.Parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}
