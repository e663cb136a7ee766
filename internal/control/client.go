package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"exec-mcp/config"
	"exec-mcp/ptyio"
)

const (
	socketSuffix = ".sock"
	// answerWait keeps a stopped server from hanging a command.
	answerWait = 5 * time.Second
	// staleAge spares a socket whose server is between bind and listen.
	staleAge = 10 * time.Second
)

// Servers is a connection to each of this user's servers, good for one operation.
type Servers []wire

// Dial connects to every server with a socket in dir.
func Dial(dir string) (Servers, error) {
	if err := config.CheckPrivateDir(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var servers Servers
	for _, entry := range entries {
		if entry.Type() != fs.ModeSocket || !strings.HasSuffix(entry.Name(), socketSuffix) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		switch conn, err := net.Dial("unix", path); {
		case err == nil:
			servers = append(servers, newWire(conn))
		case errors.Is(err, syscall.ECONNREFUSED):
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > staleAge {
				_ = os.Remove(path)
			}
		case !errors.Is(err, fs.ErrNotExist):
			servers.Close()
			return nil, err
		}
	}
	return servers, nil
}

// Close closes the connections.
func (servers Servers) Close() {
	for _, w := range servers {
		w.Close()
	}
}

// receive reads a reply. A server that has exited has nothing to tell, which
// reads as an empty one.
func (w wire) receive() (r reply, err error) {
	if err := w.Decode(&r); errors.Is(err, os.ErrDeadlineExceeded) {
		return r, fmt.Errorf("the server at %s does not answer", w.RemoteAddr())
	}
	if r.Error != "" {
		return r, errors.New(r.Error)
	}
	return r, nil
}

func (w wire) ask(question request) (reply, error) {
	_ = w.SetDeadline(time.Now().Add(answerWait))
	defer w.SetDeadline(time.Time{}) //nolint:errcheck // fails only once closed
	_ = w.Encode(question)           // receive tells what became of the server
	return w.receive()
}

// askAll returns what it could learn along with any errors.
func (servers Servers) askAll(question request) (found []Session, err error) {
	for _, w := range servers {
		r, askErr := w.ask(question)
		found, err = append(found, r.Sessions...), errors.Join(err, askErr)
	}
	return found, err
}

// List returns the sessions that are backgrounded or running.
func (servers Servers) List() ([]Session, error) { return servers.askAll(request{Op: opList}) }

// Resume makes the servers take commands again.
func (servers Servers) Resume() error {
	_, err := servers.askAll(request{Op: opResume})
	return err
}

// Drain makes the servers refuse commands, and waits until none runs. If ctx ends
// first it returns those that do, and the servers resume.
func (servers Servers) Drain(ctx context.Context) (running []Session, err error) {
	defer servers.hangUp()
	if _, err := servers.askAll(request{Op: opDrain, Caller: os.Getpid()}); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { servers.tell(opReport) })()
	for _, w := range servers {
		r, receiveErr := w.receive()
		running, err = append(running, r.Sessions...), errors.Join(err, receiveErr)
	}
	if running == nil && err == nil {
		servers.tell(opCommit)
	}
	return running, err
}

func (servers Servers) tell(op string) {
	for _, w := range servers {
		_ = w.SetDeadline(time.Now().Add(answerWait))
		_ = json.NewEncoder(w.Conn).Encode(request{Op: op}) // its own encoder: a report may cross a commit
	}
}

// hangUp returns once each server has acted on all that it was told.
func (servers Servers) hangUp() {
	for _, w := range servers {
		_ = w.SetDeadline(time.Now().Add(answerWait))
		_ = w.Conn.(*net.UnixConn).CloseWrite()
		_, _ = io.Copy(io.Discard, w.Conn)
	}
}

// An Attachment is a seat at a session.
type Attachment struct {
	Session Session
	Size    *ptyio.Size // nil on pipes
	wire    wire
}

// Attach finds the session with this id.
func (servers Servers) Attach(id string) (*Attachment, error) {
	var errs error
	for _, w := range servers {
		r, err := w.ask(request{Op: opAttach, SessionID: id})
		if len(r.Sessions) > 0 {
			return &Attachment{Session: r.Sessions[0], Size: r.Size, wire: w}, nil
		}
		errs = errors.Join(errs, err)
	}
	return nil, cmp.Or(errs, fmt.Errorf("no session %q among the servers in %s: `exec-mcp ps` lists them", id, config.RuntimeDir()))
}

// Type sends bytes, then named keys.
func (a *Attachment) Type(data []byte, keys ...string) error {
	return a.wire.Encode(request{Op: opType, Data: data, Keys: keys})
}

// Show copies the session's picture and output to w, and returns it once ended.
func (a *Attachment) Show(w io.Writer) (Session, error) {
	for {
		var r reply
		if err := a.wire.Decode(&r); err != nil {
			return Session{}, errors.New("the server has gone")
		}
		if len(r.Sessions) > 0 {
			return r.Sessions[0], nil
		}
		if _, err := w.Write(r.Output); err != nil {
			return Session{}, err
		}
	}
}
