package main

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/creack/pty"
)

const (
	shell = "/bin/bash"
	// pipeSize is what a pipe holds, so one read can empty it.
	pipeSize = 64 << 10
)

// A drained is what is left of a command's output that was read and thrown away.
type drained struct {
	size int
	last string // the final read
	took time.Duration
}

// bare runs a command with no server, under wrapper if there is one: start, read to the end, wait.
func (r *rig) bare(command string, wrapper ...string) drained {
	cmd := r.command(append(wrapper, shell, "--norc", "-c", command)...)
	return drain(cmd.Wait, func() *os.File {
		out, theirs, err := os.Pipe()
		check(err)
		defer theirs.Close()
		cmd.Stdout, cmd.Stderr = theirs, theirs
		check(cmd.Start())
		return out
	})
}

func (r *rig) bareTerminal(command string) drained {
	cmd := r.command(shell, "--norc", "-c", command)
	return drain(cmd.Wait, func() *os.File { return must(pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})) })
}

func drain(wait func() error, start func() *os.File) (d drained) {
	buffer, last := make([]byte, pipeSize), 0
	began := time.Now()
	out := start()
	defer out.Close()
	for {
		n, err := out.Read(buffer)
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.EIO) { // a terminal ends with EIO
			break
		}
		check(err)
		d.size, last = d.size+n, n
	}
	check(wait())
	d.took, d.last = time.Since(began), string(buffer[:last])
	return d
}

// bareTrial times a command that should print size bytes.
func (r *rig) bareTrial(command string, size int, wrapper ...string) trial {
	return func() time.Duration { return r.bare(command, wrapper...).ofSize(size).took }
}

func (d drained) ofSize(size int) drained {
	expect(d.size == size, "the bare shell printed %d bytes, not %d", d.size, size)
	return d
}
