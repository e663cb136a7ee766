package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	client "github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"exec-mcp/internal/output"
	"exec-mcp/internal/secret"
	"exec-mcp/ptyio"
	"exec-mcp/sessions"
)

const (
	// connectWait leaves a call time to run within the 60 s that clients allow.
	connectWait = 15 * time.Second
	// A link can die without closing. It is checked this often, and given up
	// after a silence that no busy machine explains.
	checkEvery, checkWait = 15 * time.Second, 45 * time.Second
	// lastWordsWait bounds the wait for the rest of a dead command's stderr.
	lastWordsWait = 100 * time.Millisecond
	// maxQuoted is how much of what a node printed goes in an error.
	maxQuoted = 1000
	// opening is sent for its answer to be lost: that ends a banner's last line,
	// if it had no newline.
	opening = `{"jsonrpc":"2.0","id":0,"method":"ping"}` + "\n"
)

// A Link is one connection to a node. Once dropped it stays so.
type Link struct {
	name   string
	opened time.Time
	ready  chan struct{}
	life   context.Context // its cause is why the link dropped
	end    context.CancelCauseFunc
	said   *output.Log // all that the node printed beside the protocol

	client *client.Stdio
	lastID atomic.Int64
	onSent sync.Map // request id to func()

	mu      sync.Mutex
	mirrors map[string]*sessions.Session // the live ones
}

func newLink(name string) *Link {
	l := &Link{name: name, opened: time.Now(), ready: make(chan struct{}), mirrors: map[string]*sessions.Session{}}
	l.life, l.end = context.WithCancelCause(context.Background())
	l.said = output.New(output.Options{
		Max: 4 * maxQuoted, Rows: 1,
		Secrets: secret.FromEnviron(os.Environ()), // the command has them, and is quoted in results and events
	})
	return l
}

// Err returns why the link dropped, or nil.
func (l *Link) Err() error { return context.Cause(l.life) }

// run owns the link, from starting its command until that has been stopped.
func (l *Link) run(start Starter, command []string) {
	complaints, stderr, err := os.Pipe()
	if err != nil {
		l.drop(err.Error())
		return
	}
	defer complaints.Close()
	job, err := start(command, stderr)
	stderr.Close()
	if err != nil {
		l.drop(err.Error())
		return
	}
	defer job.Stop()

	heard := make(chan struct{})
	go func() {
		defer close(heard)
		_, _ = io.Copy(l.said, complaints)
	}()
	responses, stdout := io.Pipe()
	defer stdout.Close()
	requests := newOutbox(l)
	go requests.deliver(job.Input)
	l.client = client.NewIO(responses, requests, nil)
	l.client.SetNotificationHandler(l.onNotification)
	_ = l.client.Start(l.life) // with no command of its own it cannot fail
	job.CopyOutput(&bannerTap{said: l.said, client: stdout})
	go job.Run(func(status ptyio.Status) {
		_, _ = stdout.Write([]byte("\n")) // returns once all before it has been handled
		select {
		case <-heard:
		case <-time.After(lastWordsWait):
		}
		l.drop("its command ended (" + sessions.Describe(status) + ")")
	})

	_, _ = io.WriteString(requests, opening)
	if l.check(connectWait) {
		close(l.ready)
		for l.pause(checkEvery) && l.check(checkWait) {
		}
	}
}

func (l *Link) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-l.life.Done():
		return false
	}
}

// check drops the link unless an exec-mcp answers on it in time.
func (l *Link) check(limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var result mcp.Result
	err := l.request(ctx, mcp.MethodToolsList, &mcp.CallToolParams{Meta: requestMeta(false)}, nil, &result)
	switch info := result.Meta.ServerInfo(); {
	case errors.Is(err, context.DeadlineExceeded):
		l.drop(fmt.Sprintf("it did not answer within %s", limit))
	case l.isReady(): // even a refusal, from a node with too many calls, is a sign of life
	case info == nil || info.Name != "exec-mcp":
		l.drop("what answered is not exec-mcp, or is behind a terminal (as with ssh -t)")
	}
	return l.Err() == nil
}

// drop ends the link, and with it the sessions on it. The first reason stands.
func (l *Link) drop(why string) {
	text := fmt.Sprintf("node %s could not be reached: %s", l.name, why)
	if l.isReady() {
		text = fmt.Sprintf("the link to node %s dropped: %s", l.name, why)
	}
	if said := strings.TrimSpace(l.said.Tail(maxQuoted)); said != "" {
		text += fmt.Sprintf("; it printed %q", said)
	}
	l.end(errors.New(text))

	l.mu.Lock()
	mirrors := l.mirrors
	l.mirrors = map[string]*sessions.Session{}
	l.mu.Unlock()
	for _, s := range mirrors {
		s.Abandon(l.Err().Error())
	}
}

func (l *Link) isReady() bool {
	select {
	case <-l.ready:
		return true
	default:
		return false
	}
}

// Follow keeps a mirror up to date until it is done, or Unfollow.
func (l *Link) Follow(s *sessions.Session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mirrors[s.ID] = s
}

// Unfollow ends a mirror of which the node has nothing more to tell.
func (l *Link) Unfollow(s *sessions.Session) {
	l.mu.Lock()
	delete(l.mirrors, s.ID)
	l.mu.Unlock()
	s.Abandon("it did not run")
}

func (l *Link) onNotification(n mcp.JSONRPCNotification) {
	var update sessions.Update
	params, _ := json.Marshal(n.Params) // it has just been decoded
	if n.Method != UpdateMethod || json.Unmarshal(params, &update) != nil {
		return
	}
	l.mu.Lock()
	s := l.mirrors[update.SessionID]
	if !update.Live() {
		delete(l.mirrors, update.SessionID)
	}
	l.mu.Unlock()
	if s != nil {
		s.Update(update)
	}
}
