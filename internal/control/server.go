package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"exec-mcp/config"
	"exec-mcp/sessions"
)

// acceptPause keeps a server that is out of descriptors from spinning.
const acceptPause = 100 * time.Millisecond

// Listen serves the manager's sessions on a new socket in dir, until the result
// is closed.
func Listen(dir string, manager *sessions.Manager) (io.Closer, error) {
	if err := config.MakePrivateDir(dir); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(dir, uuid.NewString()[:8]+socketSuffix))
	if err != nil {
		return nil, fmt.Errorf("%w; if the path is too long, set EXEC_MCP_RUNTIME_DIR to a shorter one", err)
	}
	go func() {
		if others, err := Dial(dir); err == nil { // sweeps the sockets of killed servers
			others.Close()
		}
	}()
	go func() {
		for {
			conn, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(acceptPause)
			default:
				go handler{newWire(conn), manager}.serve()
			}
		}
	}()
	return listener, nil
}

type handler struct {
	wire
	manager *sessions.Manager
}

func (h handler) serve() {
	defer h.Close()
	var first request
	if h.Decode(&first) != nil {
		return
	}
	switch first.Op {
	case opList:
		h.reply(h.manager.Select(func(s *sessions.Session) bool { return s.Listed() || s.State().Live() }), nil)
	case opResume:
		h.manager.Resume()
		h.reply(nil, nil)
	case opDrain:
		h.drain(first.Caller)
	case opAttach:
		h.attach(first.SessionID)
	default:
		h.reply(nil, fmt.Errorf("this server does not know %q", first.Op))
	}
}

// reply ignores a client that has gone, which the next read notices.
func (h handler) reply(found []*sessions.Session, err error) {
	r := reply{Sessions: h.describe(found...)}
	if err != nil {
		r.Error = err.Error()
	}
	_ = h.Encode(r)
}

func (h handler) describe(found ...*sessions.Session) (described []Session) {
	for _, s := range found {
		info := s.Info()
		if _, ok := h.manager.Find(s.ID); ok && s.Node == "" {
			info.InputState = s.InputState()
		}
		described = append(described, Session{Info: info, Agent: s.Agent, Server: os.Getpid(), Draining: h.manager.Draining()})
	}
	return described
}

func (h handler) drain(caller int) {
	hold := h.manager.Drain(caller)
	h.reply(nil, nil)
	ctx, stopWaiting := context.WithCancel(context.Background())
	defer stopWaiting()
	go func() { h.reply(hold.Wait(ctx)) }()

	for {
		var next request
		if h.Decode(&next) != nil {
			hold.Release()
			return
		}
		if next.Op == opCommit {
			return
		}
		stopWaiting()
	}
}

func (h handler) attach(id string) {
	s, found := h.manager.Find(id)
	if !found {
		h.reply(nil, nil)
		return
	}
	if s.Node != "" {
		h.reply(nil, fmt.Errorf("session %s runs on node %s: run `exec-mcp attach %s` there", id, s.Node, id))
		return
	}
	opening := reply{Sessions: h.describe(s)}
	if size, ok := s.Size(); ok {
		opening.Size = &size
	}
	_ = h.Encode(opening)

	ctx, detach := context.WithCancel(context.Background())
	go func() {
		defer detach()
		for typed := (request{}); h.Decode(&typed) == nil; typed = (request{}) {
			// Like a terminal, this drops what the program can no longer take.
			_, _ = s.Send(sessions.Input{Text: string(typed.Data), Keys: typed.Keys}, nil)
		}
	}()
	if s.View(ctx, outputWriter{h.wire}) == nil {
		h.reply([]*sessions.Session{s}, nil)
	}
}

type outputWriter struct{ wire wire }

func (w outputWriter) Write(p []byte) (int, error) { return len(p), w.wire.Encode(reply{Output: p}) }
