package transport

import (
	"encoding/json"
	"fmt"
	"io"
	"sync"
)

// maxBacklog is how much may wait for a client that does not read before its
// requests go unread too.
const maxBacklog = 16 << 20

// A writer writes whole messages, in the order in which their slots were reserved.
type writer struct {
	out    io.Writer
	broken func(error)

	room    *sync.Cond // its lock guards the rest
	backlog int
	last    chan struct{} // closed once the latest slot is written
}

func newWriter(out io.Writer, broken func(error)) *writer {
	w := &writer{out: out, broken: broken, room: sync.NewCond(new(sync.Mutex)), last: make(chan struct{})}
	close(w.last)
	return w
}

// A slot is a message's place in the output. Its holder must write it.
type slot struct {
	*writer
	line       []byte
	turn, done chan struct{}
}

// reserve does not block.
func (w *writer) reserve(message any) slot {
	line, err := json.Marshal(message)
	if err != nil {
		w.broken(fmt.Errorf("encoding a message: %w", err))
	}
	w.room.L.Lock()
	defer w.room.L.Unlock()
	s := slot{w, append(line, '\n'), w.last, make(chan struct{})}
	w.backlog, w.last = w.backlog+len(s.line), s.done
	return s
}

// write blocks while the client does not read.
func (s slot) write() {
	<-s.turn
	if _, err := s.out.Write(s.line); err != nil {
		s.broken(fmt.Errorf("the client has stopped listening: %w", err))
	}
	close(s.done)
	s.room.L.Lock()
	defer s.room.L.Unlock()
	s.backlog -= len(s.line)
	s.room.Signal()
}

func (w *writer) awaitRoom() {
	w.room.L.Lock()
	defer w.room.L.Unlock()
	for w.backlog > maxBacklog {
		w.room.Wait()
	}
}
