package ptyio

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"exec-mcp/ptyio/keeper"
	"exec-mcp/ptyio/proctree"
)

const (
	// answerWait is far beyond what a keeper needs, even on a loaded machine.
	answerWait = 20 * time.Second
	// wakeAfter is when a silent keeper is suspected of having been stopped.
	wakeAfter = 100 * time.Millisecond
	// maxComplaint bounds what is quoted from a keeper that failed to start.
	maxComplaint = 1000
)

// errUndelivered means that an order did not reach the keeper, so nothing ran.
var errUndelivered = errors.New("the helper process is gone")

// A helper is the server's handle on one keeper.
type helper struct {
	conn        *keeper.Conn
	process     *os.Process // the keeper, or the sandbox program around it
	pid         int         // the keeper itself, as numbered outside any sandbox
	fingerprint string
}

func startHelper(confinement Confinement, fingerprint string) (*helper, error) {
	complaints, stderr, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer complaints.Close()
	ours, theirs, err := socketPair()
	if err != nil {
		stderr.Close()
		return nil, err
	}
	process, err := launch(confinement, theirs, stderr)
	theirs.Close()
	stderr.Close()
	if err != nil {
		ours.Close()
		return nil, err
	}

	h := &helper{conn: keeper.NewConn(ours), process: process, pid: process.Pid, fingerprint: fingerprint}
	if _, err := h.answer(); err != nil {
		h.destroy(0, false)
		said, _ := io.ReadAll(io.LimitReader(complaints, maxComplaint))
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(string(said)))
	}
	if confinement != nil {
		// The sandbox's own processes come first; an idle keeper has no children.
		for _, p := range proctree.Below(h.pid) {
			h.pid = p.PID
		}
	}
	return h, nil
}

func launch(confinement Confinement, socket, stderr *os.File) (*os.Process, error) {
	path, executable, err := keeper.Executable()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path:        path,
		Args:        []string{keeper.Name},
		Env:         []string{keeper.Marker + "=" + keeper.Free},
		Dir:         "/",
		Stderr:      stderr,
		ExtraFiles:  []*os.File{executable, socket},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	defer func() {
		for _, file := range cmd.ExtraFiles {
			file.Close()
		}
	}()
	if confinement != nil {
		cmd.Env[0] = keeper.Marker + "=" + keeper.Confined
		if err := confinement.Wrap(cmd); err != nil {
			return nil, err
		}
	}
	err = cmd.Start()
	return cmd.Process, err
}

// socketPair returns our end, which waits in the runtime's poller, and the
// keeper's, which blocks.
func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return pollable(fds[0]), os.NewFile(uintptr(fds[1]), "keeper"), nil
}

// pollable wraps fd so that waiting on it holds no thread, and Close ends the wait.
func pollable(fd int) *os.File {
	_ = syscall.SetNonblock(fd, true) // cannot fail on an open descriptor
	return os.NewFile(uintptr(fd), "")
}

// wake continues a keeper that someone has stopped.
func (h *helper) wake() { _ = h.process.Signal(syscall.SIGCONT) }

// tell sends an order that has no answer. Job.Run notices a dead keeper.
func (h *helper) tell(order keeper.Order) {
	h.wake()
	_ = h.conn.Send(order)
}

// ask sends an order and returns its answer.
func (h *helper) ask(order keeper.Order, fds ...int) (keeper.Report, error) {
	defer time.AfterFunc(wakeAfter, h.wake).Stop()
	if err := h.conn.Send(order, fds...); err != nil {
		return keeper.Report{}, fmt.Errorf("%w: %w", errUndelivered, err)
	}
	return h.answer()
}

func (h *helper) answer() (report keeper.Report, err error) {
	h.conn.SetDeadline(time.Now().Add(answerWait))
	defer h.conn.SetDeadline(time.Time{})
	switch err := h.conn.Receive(&report); {
	case errors.Is(err, syscall.ECONNRESET): // it died with the order unread
		return report, errUndelivered
	case err != nil:
		return report, fmt.Errorf("the helper process did not answer (%w)", err)
	case report.Errno != 0:
		return report, report.Errno
	}
	return report, nil
}

// dismiss lets an idle keeper exit, and reaps it.
func (h *helper) dismiss() {
	h.conn.Close()
	h.wake()
	_, _ = h.process.Wait()
}

// destroy kills a keeper that cannot be relied on, and ends what it held. It is
// reaped last: until then its number, which names its session, cannot be reused.
func (h *helper) destroy(grace time.Duration, terminal bool) (survivors []string) {
	defer h.dismiss()
	defer h.process.Kill() //nolint:errcheck // it may be dead already
	find := func() ([]proctree.Process, bool) { return proctree.Around(h.process.Pid), true }
	return proctree.Names(proctree.End(find, grace, terminal))
}
