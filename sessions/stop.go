package sessions

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"exec-mcp/ptyio"
)

// stop begins to end the session's processes. A timeout spares those left by a
// shell that has exited.
func (s *Session) stop(cause stopCause) {
	var job *ptyio.Job
	s.change(func() {
		if s.state.Live() && (cause != onTimeout || !s.state.Ended()) {
			job, s.cause = s.job, cmp.Or(s.cause, cause)
		}
	})
	if job != nil {
		job.Stop()
	}
}

func (s *Session) stopCause() stopCause {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cause
}

// Kill ends every process of the session. It returns once they are gone, or the
// state names those that outlived it.
func (s *Session) Kill(ctx context.Context) error {
	s.stop(onRequest)
	for {
		changed := s.changed.wait()
		if state := s.State(); !state.Live() || state.Survivors != nil {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Signal only sends a signal, named as INT, SIGINT or 2, to the job.
func (s *Session) Signal(name string) error {
	sig := unix.SignalNum("SIG" + strings.TrimPrefix(strings.ToUpper(name), "SIG"))
	if number, err := strconv.Atoi(name); err == nil && unix.SignalName(syscall.Signal(number)) != "" {
		sig = syscall.Signal(number)
	}
	if sig == 0 {
		return fmt.Errorf("unknown signal %.20q: use a name such as INT, TERM or HUP", name)
	}
	if !s.State().Live() {
		return s.endedError()
	}
	s.job.Signal(sig)
	return nil
}

func (s *Session) endedError() error {
	return fmt.Errorf("session %s has ended (%s): poll or log still read its output", s.ID, s.State().Summary())
}

// holds reports whether pid is one of the session's processes.
func (s *Session) holds(pid int) bool {
	s.mu.Lock()
	job, live := s.job, s.state.Live()
	s.mu.Unlock()
	return live && job != nil && job.Holds(pid)
}
