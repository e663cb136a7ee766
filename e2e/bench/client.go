package main

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const (
	// patience bounds one call. The slowest, a peer under a flood, takes half a minute.
	patience = 2 * time.Minute
	// exitWait is how long a server may take to leave before it is killed.
	exitWait = 5 * time.Second
)

type args = map[string]any

// A client makes one call at a time, on the caller's goroutine, so that it adds little to a timing.
type client struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File
	lines  *bufio.Reader
	lastID int
}

type message struct {
	ID     int
	Method string
	Params json.RawMessage
	Error  *struct{ Message string }
	Result struct {
		Tools             []struct{ Name string }
		Content           []struct{ Text string }
		StructuredContent json.RawMessage
		IsError           bool
	}
}

// A reply is a tool's result, with the structured fields that the measures read.
type reply struct {
	Status, SessionID, Output string
	PID, TotalLines, Matches  int
	Matched, AtPrompt         bool
	Sessions                  []struct{ Status, Node string }

	text       string
	structured int // its size
	isError    bool
	took       time.Duration // from before the request is encoded until the response is decoded
}

func (c *client) start() {
	stdout, theirs, err := os.Pipe()
	check(err)
	defer theirs.Close()
	c.stdout, c.lines, c.cmd.Stdout = stdout, bufio.NewReaderSize(stdout, pipeSize), theirs
	c.stdin = must(c.cmd.StdinPipe())
	check(c.cmd.Start())
	c.request("initialize", args{"protocolVersion": "2025-06-18", "capabilities": args{}, "clientInfo": args{"name": "bench", "version": "1"}})
	c.send(args{"method": "notifications/initialized"})
	expect(len(c.request("tools/list", args{}).Result.Tools) > 0, "%s lists no tools", c.cmd)
}

func (c *client) stop() {
	if c.cmd.Process == nil || c.cmd.ProcessState != nil {
		return
	}
	c.stdin.Close()
	_ = c.cmd.Process.Signal(syscall.SIGTERM) // not every peer leaves when its input ends
	defer time.AfterFunc(exitWait, func() { _ = c.cmd.Process.Kill() }).Stop()
	_ = c.cmd.Wait()
	c.stdout.Close()
}

func (c *client) send(m args) {
	m["jsonrpc"] = "2.0"
	check(c.stdout.SetReadDeadline(time.Now().Add(patience)))
	check(json.NewEncoder(c.stdin).Encode(m))
}

// receive skips messages until the wanted one.
func (c *client) receive(wanted func(message) bool) message {
	for {
		line, err := c.lines.ReadBytes('\n')
		expect(err == nil, "reading from %s: %w", c.cmd, err)
		var m message
		check(json.Unmarshal(line, &m))
		if wanted(m) {
			return m
		}
	}
}

func (c *client) request(method string, params args) message {
	c.lastID++
	c.send(args{"id": c.lastID, "method": method, "params": params})
	m := c.receive(func(m message) bool { return m.ID == c.lastID && m.Method == "" })
	expect(m.Error == nil, "%s: %v", method, m.Error)
	return m
}

func (c *client) call(tool string, arguments args) reply {
	began := time.Now()
	result := c.request("tools/call", args{"name": tool, "arguments": arguments}).Result
	r := reply{took: time.Since(began), structured: len(result.StructuredContent), isError: result.IsError}
	for _, part := range result.Content {
		r.text += part.Text
	}
	if r.structured > 0 {
		check(json.Unmarshal(result.StructuredContent, &r))
	}
	return r
}

func (c *client) exec(command string, more args) reply {
	more["command"] = command
	r := c.call("exec", more)
	return r.that(!r.isError, "no error")
}

func (c *client) process(action, sessionID string, more args) reply {
	more["action"], more["sessionId"] = action, sessionID
	r := c.call("process", more)
	return r.that(!r.isError, "no error")
}

// that returns the reply if it is as wanted.
func (r reply) that(ok bool, wanted string) reply {
	const quoted = 200 // enough of each end to see what went wrong
	expect(ok, "wanted %s, got %.*q ... %q", wanted, quoted, r.text, r.text[max(0, len(r.text)-quoted):])
	return r
}

func (r reply) showing(text string) reply { return r.that(strings.Contains(r.text, text), text) }
func (r reply) is(status string) reply    { return r.that(r.Status == status, status) }
func (r reply) matching() reply           { return r.that(r.Matched, "a match") }
func (r reply) prompting() reply          { return r.that(r.AtPrompt, "a prompt") }
func (r reply) ofLines(n int) reply       { return r.that(r.TotalLines == n, "every line counted") }
