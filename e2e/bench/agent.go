package main

import (
	"fmt"
	"strings"
	"time"
)

const (
	// thought is the pause before each call, in place of a model's turn.
	thought = time.Second
	// maxCalls is where an agent gives a task up.
	maxCalls = 20
)

// An agent does one task, and knows only what it has read.
type agent struct {
	*client
	moves moves
	cost  cost
	read  string
	job   reply // the first, which names the session
}

// moves are a server's way through each situation in the fewest calls, for an
// agent that knows the tools well and nothing of what the job will print or
// how long it will take. Without sessions a server has only run.
type moves struct {
	run        func(a *agent, command string) // any command that is expected to end
	background func(a *agent, command string)
	serve      func(a *agent, command string)
	repl       func(a *agent, command string)
	edit       func(a *agent, command, keys string)
	answer     func(a *agent, line string)
	search     func(a *agent, pattern string)
	awaitExit  func(a *agent)
	more       func(a *agent) // reads on, waiting if need be
	leave      func(a *agent) // ends the job, uncounted, where the server's exit would not
}

func (a *agent) call(tool string, arguments args) {
	time.Sleep(thought)
	r := a.client.call(tool, arguments)
	if a.read == "" {
		a.job = r
	}
	a.read += r.text + "\n"
	a.cost.calls++
	a.cost.text += len(r.text)
	a.cost.structured += r.structured
}

func (a *agent) act(action string, more args) {
	more["action"], more["sessionId"] = action, a.job.SessionID
	a.call("process", more)
}

func (a *agent) saw(text string) bool { return strings.Contains(a.read, text) }

func (a *agent) readUntil(text string) {
	for !a.saw(text) {
		expect(a.moves.more != nil && a.cost.calls < maxCalls, "never read %q, only %q", text, a.read[max(0, len(a.read)-300):])
		a.moves.more(a)
	}
}

func (a *agent) needsSessions() { expect(a.moves.more != nil, "it has no sessions") }

// startBuild is not counted: the task begins with the build in the background.
func (a *agent) startBuild() {
	a.needsSessions()
	a.moves.background(a, "./build")
	a.cost = cost{}
}

// ourMoves give every ordinary command a yieldMs, which also keeps its stdin open.
func ourMoves() moves {
	poll := func(a *agent) { a.act("poll", args{"timeout": 30000}) }
	terminal := func(a *agent, command string) { a.call("exec", args{"command": command, "pty": true}) }
	return moves{
		run:        func(a *agent, command string) { a.call("exec", args{"command": command, "yieldMs": 10000}) },
		background: func(a *agent, command string) { a.call("exec", args{"command": command, "background": true}) },
		serve: func(a *agent, command string) {
			a.call("exec", args{"command": command, "timeout": 0, "waitFor": `(?i)listening|ready|https?://`})
		},
		repl: terminal,
		edit: func(a *agent, command, keys string) {
			terminal(a, command)
			a.act("send-keys", args{"literal": keys, "timeout": 10000})
		},
		answer:    func(a *agent, line string) { a.act("submit", args{"text": line, "timeout": 10000}) },
		search:    func(a *agent, pattern string) { a.act("log", args{"grep": pattern}) },
		awaitExit: poll,
		more:      poll,
	}
}

// untilExit waits in one call where a poll would return at every line of output.
func untilExit(pid int) string { return fmt.Sprintf("tail -s 0.1 --pid=%d -f /dev/null", pid) }

// openClawMoves sit out the default yield of 10 s for a server, since nothing
// waits for a line. An input returns no output, so a poll follows each. Ctrl-L
// makes vim print whole lines. Only the last 200,000 characters are kept, so
// there is nothing to search.
func openClawMoves() moves {
	run := func(a *agent, command string) { a.call("exec", args{"command": command}) }
	terminal := func(a *agent, command string) {
		a.call("exec", args{"command": command, "pty": true, "background": true})
	}
	return moves{
		run:        func(a *agent, command string) { a.call("exec", args{"command": command, "pty": true}) },
		background: func(a *agent, command string) { a.call("exec", args{"command": command, "background": true}) },
		serve:      run,
		repl:       terminal,
		edit: func(a *agent, command, keys string) {
			terminal(a, command)
			a.act("send-keys", args{"literal": keys + "\f"})
		},
		answer: func(a *agent, line string) { a.act("write", args{"data": line + "\n"}) },
		awaitExit: func(a *agent) {
			a.call("exec", args{"command": untilExit(a.job.PID), "yieldMs": longWaitMs})
			a.act("log", args{"limit": 10})
		},
		more: func(a *agent) { a.act("poll", args{"timeout": 30000}) },
	}
}

// commanderMoves wait 10 s as the others do. There is no terminal but the one
// that script makes, and no search: the whole log is read in one call, although
// no model could take in so much.
func commanderMoves() moves {
	start := func(waitMs int) func(*agent, string) {
		return func(a *agent, command string) {
			a.call("start_process", args{"command": command, "timeout_ms": waitMs})
		}
	}
	on := func(a *agent, tool string, more args) {
		more["pid"] = commanderPID(a.job)
		a.call(tool, more)
	}
	return moves{
		run: start(10000), background: start(1), serve: start(10000), repl: start(10000),
		edit: func(a *agent, command, keys string) {
			start(1)(a, fmt.Sprintf("script -qfc 'stty rows 40 cols 120; %s' /dev/null", command))
			on(a, "interact_with_process", args{"input": keys + "\f", "timeout_ms": 1000})
		},
		answer: func(a *agent, line string) { on(a, "interact_with_process", args{"input": line}) },
		search: func(a *agent, _ string) { on(a, "read_process_output", args{"length": 1_000_000}) },
		awaitExit: func(a *agent) {
			start(longWaitMs)(a, untilExit(commanderPID(a.job)))
			on(a, "read_process_output", args{"offset": -10})
		},
		more:  func(a *agent) { on(a, "read_process_output", args{"timeout_ms": 30000}) },
		leave: func(a *agent) { a.client.call("force_terminate", args{"pid": commanderPID(a.job)}) },
	}
}
