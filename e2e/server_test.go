package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	mcpclient "github.com/mark3labs/mcp-go/client"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// The newest protocol with a handshake, and the stateless one.
const handshake, stateless = "2025-11-25", "2026-07-28"

// longMs is patience as an argument. A wait that should end early is given this.
const longMs = 30000

type args = map[string]any

// A server is a process with a client connected.
type server struct {
	*process
	caller caller
	agent  string

	mcpGo   *mcpclient.Client
	goSDK   *sdk.ClientSession
	events  chan fields // pushed exit events
	updated chan string // URIs, from goSDK
}

// start launches a server and connects a client.
func start(t *testing.T, with setup) *server {
	t.Helper()
	with.protocol = cmp.Or(with.protocol, handshake)
	if with.client == nil {
		with.client = mcpGo
	}
	s := &server{process: launch(t, with), events: make(chan fields, 10000), updated: make(chan string, 10000)}
	s.caller = with.client(s)
	return s
}

// onEachRoute runs a scenario, in parallel, with each client and through a node.
func onEachRoute(t *testing.T, with setup, scenario func(*testing.T, *server)) {
	t.Parallel()
	official, remote := with, with
	official.client, remote.viaNode = goSDK, true
	for name, with := range map[string]setup{"mcp-go": with, "go-sdk": official, "node": remote} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, start(t, with))
		})
	}
}

// fields is what users are promised in results, list entries and events. It is
// written out apart from the server's types, so that a renamed field fails here.
type fields struct {
	Event, Status, ExitSignal, Reason string
	SessionID, Name, Node             string
	Output, Tail, Hint                string

	ExitCode, Offset       *int
	Matched, StdinWritable *bool

	PID, DurationMs, RuntimeMs, TimeoutInMs, IdleMs                    int
	TotalLines, NextOffset, OmittedLines, DroppedLines, Matches        int
	TimedOut, ChildrenRunning, WaitingForInput, AtPrompt, SecretPrompt bool
	Screen, Removed                                                    bool

	Cursor           *struct{ Row, Col int }
	Highlighted      []int
	Sessions, Events []fields
	MoreEvents       int
}

// A result is a tool's answer.
type result struct {
	fields
	IsError    bool
	Text       string
	Image      []byte
	Structured map[string]json.RawMessage // to tell a field left out from a zero one
}

// as returns the same server, called by another agent.
func (s *server) as(agent string) *server {
	other := *s
	other.agent = agent
	return &other
}

// try makes a call. It does not fail the test, so any goroutine may use it.
func (s *server) try(ctx context.Context, tool string, arguments args) (result, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	var meta map[string]any
	if s.agent != "" {
		meta = map[string]any{"exec-mcp/agent": s.agent}
	}
	answer, err := s.caller(ctx, tool, arguments, meta)
	if err != nil {
		return result{}, err
	}
	return parseResult(answer)
}

func parseResult(answer any) (r result, err error) {
	var wire struct {
		IsError           bool
		StructuredContent map[string]json.RawMessage
		Content           []struct {
			Text string
			Data []byte
		}
	}
	if err := convert(answer, &wire); err != nil {
		return r, err
	}
	r.IsError, r.Structured = wire.IsError, wire.StructuredContent
	for _, content := range wire.Content {
		r.Text, r.Image = r.Text+content.Text, append(r.Image, content.Data...)
	}
	return r, convert(wire.StructuredContent, &r.fields)
}

// call makes a call that must succeed.
func (s *server) call(tool string, arguments args) result {
	s.t.Helper()
	r, err := s.try(s.t.Context(), tool, arguments)
	if err != nil || r.IsError {
		s.t.Fatalf("%s %.300v: %v %s", tool, arguments, err, r.Text)
	}
	return r
}

// refused makes a call that must be an error, of text alone, that says all of wants.
func (s *server) refused(tool string, arguments args, wants ...string) {
	s.t.Helper()
	r, err := s.try(s.t.Context(), tool, arguments)
	if err != nil || !r.IsError || r.Structured != nil {
		s.t.Fatalf("%s %.300v: want an error result, got %v %.300s", tool, arguments, err, r.Text)
	}
	contains(s.t, r.Text, wants...)
}

func (s *server) exec(command string, more ...args) result {
	s.t.Helper()
	return s.call("exec", merge(args{"command": command}, more))
}

// background starts a command and returns its session's id.
func (s *server) background(command string, more ...args) string {
	s.t.Helper()
	return s.exec(command, merge(args{"background": true}, more)).SessionID
}

// do calls the process tool. The id may be empty.
func (s *server) do(action, id string, more ...args) result {
	s.t.Helper()
	return s.call("process", merge(args{"action": action, "sessionId": id}, more))
}

// finish polls a session to its exit, and returns that with all the polls' output.
func (s *server) finish(id string) result {
	s.t.Helper()
	var output strings.Builder
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		r := s.do("poll", id, args{"timeout": longMs})
		output.WriteString(r.Output)
		if r.Status != "running" {
			r.Output = output.String()
			return r
		}
	}
	s.t.Fatalf("session %s did not end; its output: %.500q", id, output.String())
	return result{}
}

// nextEvent returns the next exit event that the server pushes.
func (s *server) nextEvent() fields {
	s.t.Helper()
	return receive(s.t, s.events, "an exit event")
}

func (s *server) notified(data any) {
	var event fields
	if err := convert(data, &event); err != nil {
		s.t.Errorf("a pushed event: %v", err)
	}
	s.events <- event
}

func merge(into args, more []args) args {
	for _, extra := range more {
		maps.Copy(into, extra)
	}
	return into
}
