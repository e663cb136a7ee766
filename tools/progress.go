package tools

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"exec-mcp/sessions"
)

const (
	// progressEvery is well inside the shortest timeout that progress resets, 5 s.
	progressEvery = time.Second
	progressTail  = 200
)

type progress struct {
	Token    json.RawMessage `json:"progressToken"`
	Progress int64           `json:"progress"` // milliseconds since the call began
	Message  string          `json:"message,omitempty"`
}

// reportProgress sends progress, if the client asked for it, until stop is
// called. The message is the latest line of s, which may be nil.
func (c *call) reportProgress(s *sessions.Session) (stop func()) {
	var p progress
	if c.detached || !c.request.Meta("progressToken", &p.Token) {
		return func() {}
	}
	done := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(progressEvery):
			}
			p.Progress = time.Since(c.began).Milliseconds()
			if s != nil && c.Conn.HasProgressMessages() {
				tail := strings.TrimSpace(s.Log().Tail(progressTail))
				p.Message = strings.TrimSuffix(fmt.Sprintf("%s: %s", s.Name(), tail[strings.LastIndexByte(tail, '\n')+1:]), ": ")
			}
			c.Conn.Notify("notifications/progress", p)
		}
	})
	return func() {
		close(done)
		reporter.Wait() // none may follow the response
	}
}
