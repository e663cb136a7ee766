package ptyio

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"exec-mcp/ptyio/keeper"
	"exec-mcp/ptyio/proctree"
)

// A Spec describes a command to start.
type Spec struct {
	Argv  []string // the first is the program's path
	Dir   string
	Env   []string
	Grace time.Duration // between SIGTERM and SIGKILL

	Terminal  *Size    // nil for pipes
	OpenStdin bool     // on pipes: an input pipe, not the null device
	Stderr    *os.File // with OpenStdin: keeps stderr out of the output
}

// A Size is a terminal's, in characters.
type Size struct{ Cols, Rows int }

// Start starts a command. The caller must call CopyOutput, then Run, on the result.
func (p *Pool) Start(spec Spec) (*Job, error) {
	for tries := 0; ; tries++ {
		h, err := p.get()
		if err != nil {
			return nil, explain(err)
		}
		j := &Job{pool: p, helper: h, keeperPID: h.pid, grace: spec.Grace}
		if err = j.start(spec); err == nil {
			return j, nil
		}
		j.closeFiles()
		if errors.As(err, new(syscall.Errno)) {
			// Nothing ran, so the keeper needs only its socket closed, which holds
			// even if this process exits now.
			go h.dismiss()
		} else {
			h.destroy(spec.Grace, false)
		}
		// Every spare may have been killed while it waited.
		if !errors.Is(err, errUndelivered) || tries > maxSpares {
			return nil, explain(err)
		}
	}
}

func explain(err error) error {
	// A fork that must move descriptors past the limit fails with EBADF.
	if errors.Is(err, syscall.EBADF) || errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return fmt.Errorf("out of file descriptors (%w): kill sessions that are no longer needed, or raise ulimit -n", err)
	}
	return err
}

func (j *Job) start(spec Spec) error {
	var theirs []*os.File
	var err error
	if spec.Terminal != nil {
		err = j.openTerminal(*spec.Terminal)
	} else {
		theirs, err = j.openPipes(spec.OpenStdin)
	}
	fds := make([]int, 0, len(theirs)+1)
	for _, file := range theirs {
		defer file.Close()
		fds = append(fds, int(file.Fd())) // Fd makes it blocking, as programs expect
	}
	if err != nil {
		return err
	}
	if spec.Terminal == nil {
		fds = append([]int{j.output.fd}, fds...)
	}
	if spec.Stderr != nil {
		fds = append(fds, int(spec.Stderr.Fd()))
	}
	command := &keeper.Command{Argv: spec.Argv, Env: spec.Env, Dir: spec.Dir, Grace: spec.Grace}
	report, err := j.helper.ask(keeper.Order{Start: command}, fds...)
	if err != nil {
		return fmt.Errorf("%s in %s: %w", spec.Argv[0], spec.Dir, err)
	}
	j.PID = report.PID
	if j.keeperPID != j.helper.process.Pid {
		j.PID = firstChild(j.keeperPID) // a sandbox numbers its processes anew
	}
	return nil
}

// firstChild returns 0 if the child has ended already.
func firstChild(parent int) int {
	if below := proctree.Below(parent); len(below) > 0 {
		return below[0].PID
	}
	return 0
}

// openPipes returns the command's ends, even on failure, for the caller to close.
func (j *Job) openPipes(openStdin bool) (theirs []*os.File, err error) {
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	j.output = newPump(output)
	if !openStdin {
		return []*os.File{stdout}, nil
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		return []*os.File{stdout}, err
	}
	j.Input = &Input{sink: pipeSink{input}}
	j.stdin, err = stdin.Stat()
	return []*os.File{stdout, stdin}, err
}

func (j *Job) openTerminal(size Size) error {
	_, err := j.helper.ask(keeper.Order{OpenTerminal: true})
	if err != nil {
		return fmt.Errorf("no terminal could be opened (%w): kill terminal sessions that are no longer needed, or leave out pty", err)
	}
	fds := j.helper.conn.TakeFiles()
	if len(fds) != 2 { // the kernel drops those that it cannot install
		keeper.CloseAll(fds...)
		return syscall.EMFILE
	}
	j.terminal = &terminal{master: pollable(fds[0]), slave: os.NewFile(uintptr(fds[1]), ""), hasReader: j.hasReader}
	j.output = newPump(j.terminal.master)
	j.Input = &Input{sink: j.terminal}
	if j.stdin, err = j.terminal.slave.Stat(); err != nil {
		return err
	}
	return errors.Join(j.terminal.useUTF8(), j.Resize(size))
}
