package keeper

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"exec-mcp/ptyio/proctree"
)

const (
	// settleTime lets `setsid x &` detach, and `> >(tee log)` finish, before they
	// are reported as left running.
	settleTime = 20 * time.Millisecond
	// No signal tells that a process has detached, so leftovers are looked at
	// again, ever more rarely.
	firstLook, rarestLook = time.Millisecond, 10 * time.Second
)

// A job is one command and all that it starts.
type job struct {
	conn     *Conn
	shell    int
	output   int // held so that the job can still print once the server is gone
	grace    time.Duration
	terminal bool
	letGo    bool // used only by the goroutine that reads orders

	childless atomic.Bool
	changed   chan struct{} // a child has ended
	stopOnce  sync.Once

	mu       sync.Mutex
	exit     Report // zero until the shell has exited
	stopping bool
	daemons  map[int]bool // the sessions that were let go
	sawNone  bool         // at the last look for members
}

// supervise reports the shell's exit, then follows what it left running.
func (j *job) supervise() {
	report := Report{Exited: true, Status: j.awaitShell()}
	j.mu.Lock()
	j.exit = report
	j.mu.Unlock()

	j.reap(syscall.WNOHANG)
	if !j.childless.Load() {
		go j.reap(0)
	}
	if !j.childless.Load() || !adoptsOrphans {
		j.followLeftovers(report)
	}
	// A stop that is still looking for processes must not find the next job's.
	j.stopOnce.Do(func() {})

	report.Done, report.Reusable = true, j.childless.Load() && !j.terminal
	_ = j.conn.Send(report) // if the server is gone, obey notices
	if output := j.takeOutput(); output != nil {
		output.Close()
	}
}

func (j *job) awaitShell() (status syscall.WaitStatus) {
	for {
		pid, _ := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
		switch {
		case pid != j.shell:
		case !status.Stopped():
			return status
		case status.StopSignal() == syscall.SIGTSTP:
			// There is no shell above this one in which to type fg.
			_ = syscall.Kill(-j.shell, syscall.SIGCONT)
		}
	}
}

// reap collects children until there are none or, with WNOHANG, none has ended.
func (j *job) reap(options int) {
	for {
		pid, err := syscall.Wait4(-1, nil, options, nil)
		none := errors.Is(err, syscall.ECHILD)
		j.childless.Store(none)
		select {
		case j.changed <- struct{}{}:
		default:
		}
		if pid == 0 || none {
			return
		}
	}
}

// followLeftovers returns once the job has no process left.
func (j *job) followLeftovers(report Report) {
	settled, reported := time.Now().Add(settleTime), false
	for pause := firstLook; ; pause = min(2*pause, rarestLook) {
		left, sure := j.members()
		if len(left) == 0 && !sure {
			left, sure = j.members()
		}
		if len(left) == 0 && sure {
			return
		}
		if !reported && time.Now().After(settled) && !j.isStopping() {
			reported = true
			_ = j.conn.Send(report)
		}
		select {
		case <-j.changed:
			pause = firstLook
		case <-time.After(pause):
		}
	}
}

// members lists the job's processes. Once the shell has ended by itself, an
// orphan in a session of its own is a daemon, and is not one of them.
func (j *job) members() (found []proctree.Process, sure bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	self := os.Getpid()
	outside := map[int]bool{}
	for _, p := range proctree.Below(self) {
		if j.exit.Exited && !j.stopping && p.Parent == self && p.Session != self {
			j.daemons[p.Session] = true
		}
		if j.daemons[p.Session] || outside[p.Parent] {
			outside[p.PID] = true
		} else {
			found = append(found, p)
		}
	}
	// Beside daemons there is no ECHILD to go by, and one look can miss a process
	// whose parent ends meanwhile.
	sure = j.childless.Load() || len(outside) > 0 && j.sawNone
	j.sawNone = len(found) == 0
	return found, sure
}

func (j *job) isStopping() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.stopping
}

// stop ends the job's processes. Supervise reports that they are gone.
func (j *job) stop() {
	j.stopOnce.Do(func() {
		j.members() // notes the daemons, before orphans of our making look like them
		j.mu.Lock()
		j.stopping = true
		j.mu.Unlock()

		if survivors := proctree.End(j.members, j.grace, j.terminal); len(survivors) > 0 {
			j.mu.Lock()
			report := j.exit // the shell's end does not wait for theirs
			j.mu.Unlock()
			report.Survivors = proctree.Names(survivors)
			_ = j.conn.Send(report)
		}
	})
}

// abandon ends the job after the server has gone. Its output is thrown away
// meanwhile, or a clean-up handler that prints would block.
func (j *job) abandon() {
	if output := j.takeOutput(); output != nil {
		go func() { _, _ = io.Copy(io.Discard, output) }()
	}
	if j.letGo {
		j.stop()
		return
	}
	// A shell that ended as the server's death closed its input did not end by
	// itself, so what it detached goes too, even if the job is done.
	j.mu.Lock()
	j.stopping = true
	clear(j.daemons)
	j.mu.Unlock()
	j.stop()
	proctree.End(j.members, j.grace, j.terminal)
}

func (j *job) takeOutput() *os.File {
	j.mu.Lock()
	defer j.mu.Unlock()
	fd := j.output
	j.output = -1
	return os.NewFile(uintptr(fd), "output") // nil for -1
}

// signal sends sig to the terminal's foreground job, as a key would, or else to
// each process group of the session.
func (j *job) signal(sig syscall.Signal) {
	self := os.Getpid()
	var groups []int
	members, _ := j.members()
	for _, p := range members {
		if p.Group == p.Foreground && p.Session == self {
			groups = []int{p.Group}
			break
		}
		if p.Session == self && p.Group != self && !slices.Contains(groups, p.Group) {
			groups = append(groups, p.Group)
		}
	}
	for _, group := range groups {
		_ = syscall.Kill(-group, sig)
	}
}
