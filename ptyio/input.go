package ptyio

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
)

// MaxUnreadInput bounds what is held for a job that does not read.
const MaxUnreadInput = 8 << 20

// ErrInputClosed means that the job can take no more input.
var ErrInputClosed = errors.New("its stdin is closed")

// A sink is the job's input.
type sink interface {
	// write may block, but not once overtaken says that an interrupt waits behind it.
	write(m message, overtaken func() bool) error
	// interrupts reports whether data holds a key that signals the job.
	interrupts(data []byte) bool
	// endIsFinal is false for a terminal, where the end of input is only a key.
	endIsFinal() bool
	Close() error
}

// An Input queues bytes for a job, so that sending never blocks.
type Input struct {
	sink sink

	mu     sync.Mutex
	queue  []message // the first is being written
	unread int
	closed bool
}

type message struct {
	data       []byte
	eof        bool
	interrupts bool
}

// Send queues data, which it keeps, and then the end of input if eof is set.
func (in *Input) Send(data []byte, eof bool) error {
	m := message{data, eof, in.sink.interrupts(data)}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed {
		return ErrInputClosed
	}
	if in.unread+len(data) > MaxUnreadInput {
		return fmt.Errorf("more than %d MiB of input would be unread: wait for the program to read, or send less", MaxUnreadInput>>20)
	}
	in.unread += len(data)
	in.closed = eof && in.sink.endIsFinal()
	if in.queue = append(in.queue, m); len(in.queue) == 1 {
		go in.deliver(in.queue[0])
	}
	return nil
}

// Writable reports whether Send can succeed.
func (in *Input) Writable() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return !in.closed
}

func (in *Input) pending() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.queue) > 0
}

// deliver runs while the queue holds anything.
func (in *Input) deliver(m message) {
	for more := true; more; {
		m, more = in.next(in.sink.write(m, in.overtaken))
	}
}

func (in *Input) overtaken() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.ContainsFunc(in.queue[1:], func(m message) bool { return m.interrupts })
}

func (in *Input) next(err error) (message, bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.unread -= len(in.queue[0].data)
	in.queue[0], in.queue = message{}, in.queue[1:]
	if err != nil { // nobody is left to read
		in.closed, in.queue = true, nil
	}
	if len(in.queue) == 0 {
		return message{}, false
	}
	return in.queue[0], true
}

func (in *Input) close() {
	in.mu.Lock()
	in.closed = true
	in.mu.Unlock()
	in.sink.Close()
}

type pipeSink struct{ *os.File }

func (p pipeSink) write(m message, _ func() bool) error {
	if _, err := p.Write(m.data); err != nil || !m.eof {
		return err
	}
	return p.Close()
}

func (pipeSink) interrupts([]byte) bool { return false }
func (pipeSink) endIsFinal() bool       { return true }
