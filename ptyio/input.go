package ptyio

import (
	"errors"
	"fmt"
	"os"
	"sync"
)

// MaxUnreadInput bounds what is held for a job that does not read.
const MaxUnreadInput = 8 << 20

// ErrInputClosed means that the job can take no more input.
var ErrInputClosed = errors.New("its stdin is closed")

// A sink is the job's input. Its methods but Close may block.
type sink interface {
	write(data []byte) error
	endInput() error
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
	data []byte
	eof  bool
}

// Send queues data, which it keeps, and then the end of input if eof is set.
func (in *Input) Send(data []byte, eof bool) error {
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
	if in.queue = append(in.queue, message{data, eof}); len(in.queue) == 1 {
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
		err := in.sink.write(m.data)
		if err == nil && m.eof {
			err = in.sink.endInput()
		}
		m, more = in.next(err)
	}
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

func (p pipeSink) write(data []byte) error {
	_, err := p.Write(data)
	return err
}

func (p pipeSink) endInput() error { return p.Close() }
func (pipeSink) endIsFinal() bool  { return true }
