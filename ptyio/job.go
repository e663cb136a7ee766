package ptyio

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"exec-mcp/ptyio/keeper"
	"exec-mcp/ptyio/proctree"
)

// A Job is a running command and all that it starts.
type Job struct {
	PID   int
	Input *Input // nil when stdin is the null device

	pool      *Pool
	keeperPID int
	grace     time.Duration
	output    *pump
	terminal  *terminal   // nil on pipes
	stdin     os.FileInfo // to recognise it among a process's descriptors
	exited    atomic.Bool // and that has been reported

	mu       sync.Mutex
	helper   *helper // nil once the keeper may be another job's
	watchdog *time.Timer
}

// A Status is what has become of a job.
type Status struct {
	Exited bool // the shell has, and its output has been written
	Wait   syscall.WaitStatus
	Lost   bool // its keeper died first, so Wait is unknown

	Survivors []string // processes that Stop could not end
	Done      bool     // nothing more will be reported
}

// CopyOutput begins to copy the job's output to w. From its return, Flush is exact.
func (j *Job) CopyOutput(w io.Writer) { j.output.start(w) }

// Run reports each change of the job, until it is Done.
func (j *Job) Run(report func(Status)) {
	h := j.helper
	var status Status
	var r keeper.Report
	for !status.Done {
		r = keeper.Report{}
		if err := h.conn.Receive(&r); err != nil {
			j.release()
			survivors := h.destroy(j.grace, j.terminal != nil)
			status = Status{Exited: true, Wait: status.Wait, Lost: !status.Exited, Survivors: survivors, Done: true}
		} else {
			if r.Exited && !status.Exited && !r.Reusable {
				h.tell(keeper.Order{LetGo: true})
			}
			status = Status{Exited: r.Exited, Wait: r.Status, Survivors: r.Survivors, Done: r.Done}
		}
		if r.Survivors != nil {
			j.stopWatchdog()
		}
		j.Flush()
		if r.Done {
			j.release()
			j.recycle(h, r.Reusable)
		}
		if status.Done {
			j.output.discardRest()
			j.closeInput()
		}
		report(status)
		j.exited.Store(status.Exited)
	}
}

func (j *Job) release() {
	j.mu.Lock()
	j.helper = nil
	j.mu.Unlock()
	j.stopWatchdog()
}

func (j *Job) stopWatchdog() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.watchdog != nil {
		j.watchdog.Stop()
	}
}

func (j *Job) recycle(h *helper, reusable bool) {
	if reusable {
		j.pool.put(h)
	} else {
		go h.dismiss()
	}
}

// Flush writes out whatever the job has printed so far.
func (j *Job) Flush() { j.output.flush() }

// Stop begins to end every process of the job; Run reports the outcome.
func (j *Job) Stop() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.helper == nil || j.watchdog != nil {
		return
	}
	// A keeper that stays silent, stopped again by its own job perhaps, counts as dead.
	conn := j.helper.conn
	j.watchdog = time.AfterFunc(j.grace+2*proctree.KillWait, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.helper != nil {
			conn.SetDeadline(time.Now())
		}
	})
	j.helper.tell(keeper.Order{Stop: true})
}

// Signal sends sig to the job, if it still runs.
func (j *Job) Signal(sig syscall.Signal) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.helper != nil {
		j.helper.tell(keeper.Order{Signal: sig})
	}
}

// Holds reports whether pid is one of the job's processes.
func (j *Job) Holds(pid int) bool {
	return slices.ContainsFunc(proctree.Below(j.keeperPID), func(p proctree.Process) bool { return p.PID == pid })
}

// Resize changes the terminal's size, which signals the program in it.
func (j *Job) Resize(size Size) error {
	if j.terminal == nil {
		return errors.New("the job has no terminal")
	}
	return j.terminal.resize(size)
}

func (j *Job) closeInput() {
	if j.Input != nil {
		j.Input.close()
	}
}

// closeFiles undoes a start that failed.
func (j *Job) closeFiles() {
	j.closeInput()
	if j.output != nil {
		j.output.file.Close()
	}
}
