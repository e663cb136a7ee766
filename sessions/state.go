package sessions

import (
	"fmt"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"exec-mcp/ptyio"
)

// Status is where a command stands. It leaves Running once, for good.
type Status string

// The statuses.
const (
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed"
	Killed    Status = "killed"
)

// State is a status and, after the end, how that came about.
type State struct {
	Status     Status `json:"status,omitempty"`
	ExitCode   *int   `json:"exitCode,omitempty"`
	ExitSignal string `json:"exitSignal,omitempty"`
	TimedOut   bool   `json:"timedOut,omitempty"`
	DurationMs int64  `json:"durationMs,omitempty"`
	Reason     string `json:"reason,omitempty"` // why there is neither code nor signal

	ChildrenRunning bool     `json:"childrenRunning,omitempty"`
	Survivors       []string `json:"survivors,omitempty"` // processes that could not be ended
}

// Ended reports whether the command's shell has.
func (s State) Ended() bool { return s.Status != Running }

// Live reports whether any of the command's processes runs.
func (s State) Live() bool { return s.Status == Running || s.ChildrenRunning }

// Summary tells the state in a few words.
func (s State) Summary() string {
	parts := []string{string(s.Status)}
	add := func(when bool, text string) {
		if when {
			parts = append(parts, text)
		}
	}
	if s.ExitCode != nil {
		parts = append(parts, fmt.Sprint("exit ", *s.ExitCode))
	}
	add(s.ExitSignal != "", s.ExitSignal)
	add(s.Reason != "", s.Reason)
	add(s.TimedOut, "timed out after "+Span(s.DurationMs))
	add(!s.TimedOut && s.DurationMs >= 1000, "took "+Span(s.DurationMs))
	add(s.ChildrenRunning, "children still running")
	add(s.Survivors != nil, "could not end "+strings.Join(s.Survivors, ", "))
	return strings.Join(parts, ", ")
}

// Span writes milliseconds no more exactly than a reader needs.
func Span(ms int64) string {
	d := time.Duration(ms) * time.Millisecond
	switch {
	case d >= time.Minute:
		d = d.Round(time.Second)
	case d >= time.Second:
		d = d.Round(100 * time.Millisecond)
	}
	return strings.Replace(d.String(), "m0s", "m", 1)
}

// A stopCause is why a job was told to stop.
type stopCause int

const (
	notStopped stopCause = iota
	onRequest
	onTimeout
)

// ending words the exit of a job's shell.
func ending(job ptyio.Status, cause stopCause, took time.Duration) State {
	state := State{Status: Failed, TimedOut: cause == onTimeout, DurationMs: max(took.Milliseconds(), 1)}
	switch {
	case job.Lost:
		state.Reason = "its helper process was killed, so its exit status is unknown; it was ended, but a process that it had detached may still run"
	case job.Wait.Signaled():
		state.ExitSignal = signalName(job.Wait.Signal())
	default:
		state.ExitCode = new(job.Wait.ExitStatus())
		if *state.ExitCode == 0 && cause == notStopped {
			state.Status = Completed
		}
	}
	if cause == onRequest {
		state.Status = Killed
	}
	return state
}

// Describe tells in a few words how a job that is no session ended.
func Describe(job ptyio.Status) string { return ending(job, notStopped, 0).Summary() }

func signalName(sig syscall.Signal) string {
	if name := unix.SignalName(sig); name != "" {
		return name
	}
	return fmt.Sprintf("SIG%d", sig)
}

// An Event tells that a backgrounded command has ended.
type Event struct {
	Event     string `json:"event"`
	SessionID string `json:"sessionId"`
	Name      string `json:"name"`
	Node      string `json:"node,omitempty"`
	State
	Tail string `json:"tail"`

	Agent string `json:"-"`
	Seen  bool   `json:"-"` // a result has already shown the agent this exit
	Quiet bool   `json:"-"` // not news: it only changes the session's own resource
}

// An Update is a change of a session's state.
type Update struct {
	SessionID string `json:"sessionId"`
	State
	Tail string `json:"tail,omitempty"` // empty if the command printed nothing
}

// InputState tells whether a session can take input, and wants some.
type InputState struct {
	StdinWritable   *bool `json:"stdinWritable,omitempty"`
	IdleMs          int64 `json:"idleMs,omitempty"`
	WaitingForInput bool  `json:"waitingForInput,omitempty"`
	AtPrompt        bool  `json:"atPrompt,omitempty"`
	SecretPrompt    bool  `json:"secretPrompt,omitempty"`
}

// Info describes a session.
type Info struct {
	SessionID string `json:"sessionId,omitempty"`
	Name      string `json:"name,omitempty"`
	Node      string `json:"node,omitempty"`
	PID       int    `json:"pid,omitempty"`
	State
	RuntimeMs int64 `json:"runtimeMs,omitempty"`
	InputState
}
