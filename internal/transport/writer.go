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

// A writer writes whole messages, one at a time.
type writer struct {
	writing sync.Mutex
	out     io.Writer
	broken  func(error)

	room    *sync.Cond
	backlog int
}

func newWriter(out io.Writer, broken func(error)) *writer {
	return &writer{out: out, broken: broken, room: sync.NewCond(new(sync.Mutex))}
}

// send returns once the message is written. It calls onTurn, if set, just before
// the client can see it.
func (w *writer) send(message any, onTurn func()) {
	line, err := json.Marshal(message)
	if err != nil {
		w.broken(fmt.Errorf("encoding a message: %w", err))
		return
	}
	w.account(len(line))
	defer w.account(-len(line))
	w.writing.Lock()
	defer w.writing.Unlock()
	if onTurn != nil {
		onTurn()
	}
	if _, err := w.out.Write(append(line, '\n')); err != nil {
		w.broken(fmt.Errorf("the client has stopped listening: %w", err))
	}
}

func (w *writer) account(size int) {
	w.room.L.Lock()
	defer w.room.L.Unlock()
	w.backlog += size
	w.room.Signal()
}

func (w *writer) awaitRoom() {
	w.room.L.Lock()
	defer w.room.L.Unlock()
	for w.backlog > maxBacklog {
		w.room.Wait()
	}
}
