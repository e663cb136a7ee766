package node

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"exec-mcp/ptyio"
)

const (
	// pieceSize leaves the command's input room for more while it reads one.
	pieceSize = ptyio.MaxUnreadInput / 8
	// roomPause is about how long a fast link takes to make room for a piece.
	roomPause = 5 * time.Millisecond
)

// plainJSON undoes the escapes that Go adds for HTML's sake. They can make a
// message six times as long as it came, and so too long for the node.
var plainJSON = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// An outbox queues the client's lines, so that a slow link blocks nobody. It
// needs no limit: its lines are those of calls, and a stalled link is dropped.
type outbox struct {
	link   *Link
	filled chan struct{}

	mu     sync.Mutex
	queued []byte
}

func newOutbox(link *Link) *outbox { return &outbox{link: link, filled: make(chan struct{}, 1)} }

func (o *outbox) Write(line []byte) (int, error) {
	plain := plainJSON.Replace(string(line))
	o.mu.Lock()
	o.queued = append(o.queued, plain...)
	o.mu.Unlock()
	select {
	case o.filled <- struct{}{}:
	default:
	}
	var id int64
	if _, err := fmt.Fscanf(bytes.NewReader(line), `{"jsonrpc":"2.0","id":%d`, &id); err == nil {
		if sent, ok := o.link.onSent.Load(id); ok {
			sent.(func())()
		}
	}
	return len(line), nil
}

func (*outbox) Close() error { return nil }

// deliver feeds the link's command for as long as the link lives.
func (o *outbox) deliver(input *ptyio.Input) {
	for {
		select {
		case <-o.filled:
		case <-o.link.life.Done():
			return
		}
		o.mu.Lock()
		lines := o.queued
		o.queued = nil
		o.mu.Unlock()
		for piece := range slices.Chunk(lines, pieceSize) {
			for err := input.Send(piece, false); err != nil; err = input.Send(piece, false) {
				// A command that has closed its input is about to end, which says more.
				if errors.Is(err, ptyio.ErrInputClosed) || !o.link.pause(roomPause) {
					return
				}
			}
		}
	}
}

// A bannerTap notes what comes on stdout before the first message. The client
// itself passes over lines that are not JSON.
type bannerTap struct {
	said, client io.Writer
	over         bool
}

func (t *bannerTap) Write(p []byte) (int, error) {
	if !t.over {
		var banner []byte
		banner, _, t.over = bytes.Cut(p, []byte(`{"jsonrpc"`))
		_, _ = t.said.Write(banner)
	}
	_, _ = t.client.Write(p) // fails only once the link has dropped
	return len(p), nil
}
