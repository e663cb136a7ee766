package proctree

import (
	"slices"
	"syscall"
	"time"
)

const (
	// KillWait is how long SIGKILL gets before a process counts as a survivor:
	// one that belongs to another user, or is stuck in the kernel.
	KillWait = 2 * time.Second
	// freezeWait bounds the chase after processes that fork and exit.
	freezeWait = 250 * time.Millisecond
	// Most processes end within a millisecond; slow ones are not worth a busy loop.
	firstPause, longestPause = 250 * time.Microsecond, 20 * time.Millisecond
)

// A Finder lists the processes to end. A list is read while processes come and
// go, so an empty one may be wrong: sure says that it is not.
type Finder func() (found []Process, sure bool)

// End asks the processes to stop, kills those left after grace, and returns
// any that outlive that. In a terminal it also hangs up on them.
func End(find Finder, grace time.Duration, terminal bool) (survivors []Process) {
	t := targets{find: find}
	t.freeze()
	for _, p := range t.known {
		p.signal(syscall.SIGTERM)
		// Interactive shells shrug off SIGTERM. To others SIGHUP would only be
		// a way to die before their clean-up has run.
		if terminal && (p.traps.has(syscall.SIGHUP) || p.ignores.has(syscall.SIGTERM)) {
			p.signal(syscall.SIGHUP)
		}
	}
	// Children first, so that no shell wakes to find its job stopped.
	for _, p := range slices.Backward(t.known) {
		p.signal(syscall.SIGCONT)
	}
	if t.await(grace, func() {}) {
		return nil
	}
	t.await(KillWait, func() {
		t.freeze()
		for _, p := range t.known {
			p.signal(syscall.SIGKILL)
		}
	})
	return t.known
}

// targets remembers every process it has seen, since one whose parent has just
// been ended may drop out of what the Finder can see.
type targets struct {
	find  Finder
	known []Process
}

// refresh forgets the dead, and returns the processes not seen before.
func (t *targets) refresh() (fresh []Process, sure bool) {
	seen := make(map[int]bool, len(t.known))
	living := t.known[:0]
	for _, p := range t.known {
		if now, alive := p.current(); alive {
			living, seen[p.PID] = append(living, now), true
		}
	}
	t.known = living
	found, sure := t.find()
	fresh = slices.DeleteFunc(found, func(p Process) bool { return seen[p.PID] })
	t.known = append(t.known, fresh...)
	return fresh, sure || len(t.known) > 0
}

// freeze stops processes until no new one turns up, so that none is forked
// between being listed and being signalled. A fork under way outlasts SIGSTOP,
// so it also waits for each to come to rest.
func (t *targets) freeze() {
	fresh := t.known
	for deadline := time.Now().Add(freezeWait); time.Now().Before(deadline); {
		for _, p := range fresh {
			p.signal(syscall.SIGSTOP)
		}
		var sure bool
		if fresh, sure = t.refresh(); len(fresh) > 0 || !sure {
			continue
		}
		if !slices.ContainsFunc(t.known, func(p Process) bool { return p.Running }) {
			return
		}
		time.Sleep(firstPause)
	}
}

// await repeats act until all are gone, and reports whether that was in time.
func (t *targets) await(limit time.Duration, act func()) bool {
	deadline := time.Now().Add(limit)
	for pause := firstPause; time.Now().Before(deadline); pause = min(2*pause, longestPause) {
		act()
		time.Sleep(pause)
		if _, sure := t.refresh(); sure && len(t.known) == 0 {
			return true
		}
	}
	return false
}
