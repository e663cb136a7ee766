package e2e

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"exec-mcp/internal/testenv"
)

// noticeMs is longer than the server takes to notice a prompt.
const noticeMs = 400

// systemPath puts version managers' shims last, as another user may not reach them.
var systemPath = "PATH=/usr/bin:/bin:" + os.Getenv("PATH")

// undumpable starts a Python program at which the kernel, as with a setuid one,
// lets no ordinary user look.
const undumpable = `python3 -c 'import ctypes, getpass, time; ctypes.CDLL(None).prctl(4, 0); `

// asEachUser runs a scenario as whoever runs the tests, and as an ordinary user.
func asEachUser(t *testing.T, scenario func(*testing.T, *server)) {
	t.Parallel()
	for name, ordinary := range map[string]bool{"own user": false, "ordinary user": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, start(t, setup{ordinary: ordinary, env: []string{systemPath}, config: `{tools: {exec: {loginEnv: false}}}`}))
		})
	}
}

// subtest runs part of a test in parallel, on the same server.
func (s *server) subtest(name string, part func(*testing.T, *server)) {
	s.t.Run(name, func(t *testing.T) {
		t.Parallel()
		part(t, &server{process: &process{t: t}, caller: s.caller})
	})
}

func needsProbe(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells what a process is blocked on")
	}
}

// untilPrompt starts a command in a terminal, and returns at its first prompt.
func (s *server) untilPrompt(command string, more ...args) result {
	s.t.Helper()
	r := s.exec(command, merge(args{"pty": true, "yieldMs": longMs}, more))
	if !r.AtPrompt {
		s.t.Fatalf("%s is not at a prompt: %s", command, r.Text)
	}
	return r
}

func TestPromptEndsTheWait(t *testing.T) {
	needsProbe(t)
	asEachUser(t, func(_ *testing.T, s *server) {
		for _, c := range []struct {
			program, command, shows string
			pipe, secret            bool
		}{
			{program: "bash", command: `read -p 'Name: ' n`, shows: "Name: "},
			{program: "bash", command: `read n`, pipe: true},
			{program: "bash", command: `read -t 99 -p 'Soon: ' n`, shows: "Soon: "},
			{program: "bash", command: `read -rsp 'Password: ' p </dev/tty`, shows: "Password: ", secret: true},
			{program: "bash", command: `PS1='sh$ ' bash --norc`, shows: "sh$ "},
			{program: "cat", command: `cat`},
			{program: "cat", command: `cat | cat`, pipe: true},
			{program: "python3", command: `python3 -c 'input("Age? ")'`, shows: "Age? "},
			{program: "python3", command: `python3 -c 'input("Age? ")'`, shows: "Age? ", pipe: true},
			{program: "python3", command: `python3 -c 'import getpass; getpass.getpass()'`, shows: "Password: ", secret: true},
			{program: "python3", command: `python3`, shows: ">>> "},
			{program: "python3", command: `python3 -i`, shows: ">>> ", pipe: true},
			{program: "node", command: `node`, shows: "> "},
			{program: "node", command: `node -i`, shows: "> ", pipe: true},
			{program: "sqlite3", command: `sqlite3`, shows: "sqlite> "},
			{program: "gdb", command: `gdb -q -nx`, shows: "(gdb) "},
			{program: "less", command: `seq 500 | less`, shows: "39\n:"},
			{program: "vim", command: `vim -u NONE -n`, shows: "~\n~"},
		} {
			s.subtest(fmt.Sprint(c.command, " pipe=", c.pipe), func(t *testing.T, s *server) {
				testenv.Need(t, c.program)
				r := s.untilPrompt(c.command, args{"pty": !c.pipe})
				contains(t, r.Tail+r.Output, c.shows)
				equal(t, "secretPrompt", r.SecretPrompt, c.secret)
				equal(t, "the hint names attach", strings.Contains(r.Hint, "exec-mcp attach "+r.SessionID), c.secret)
				s.do("kill", r.SessionID)
			})
		}
	})
}

func TestWorkIsNoPrompt(t *testing.T) {
	asEachUser(t, func(_ *testing.T, s *server) {
		for _, c := range []struct{ program, command string }{
			{"sleep", `printf 'up, cost: $ '; sleep 99`},
			{"bash", `echo up; while :; do :; done`},
			{"cat", `printf up; sleep 99 | cat`},
			{"tail", `echo up > log; tail -f log`},
			{"python3", `python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print("up"); s.accept()'`},
			{"node", `node -e 'net.createServer().listen(0, "127.0.0.1", () => console.log("up")); process.stdin.resume()'`},
			{"python3", `python3 -c 'import threading, time; threading.Thread(target=input).start(); print("up"); time.sleep(99)'`},
		} {
			s.subtest(c.command, func(t *testing.T, s *server) {
				testenv.Need(t, c.program)
				for _, pty := range []bool{false, true} {
					id := s.exec(c.command, args{"pty": pty, "waitFor": "up"}).SessionID
					r := s.do("poll", id, args{"timeout": noticeMs})
					equal(t, fmt.Sprint("status and prompt with pty ", pty), []any{r.Status, r.AtPrompt}, []any{"running", false})
					s.do("kill", id)
				}
			})
		}
	})
}

func TestPromptIsJudgedByItsLookWhenTheKernelWillNotTell(t *testing.T) {
	t.Parallel()
	needsProbe(t)
	testenv.Need(t, "python3")
	s := start(t, setup{ordinary: true, env: []string{systemPath}})

	equal(t, "secretPrompt", s.untilPrompt(undumpable+`getpass.getpass("PIN ")'`).SecretPrompt, true)
	// This one only sleeps, so nothing but its look can have made it a prompt.
	s.untilPrompt(undumpable + `print("Go on? ", end=""); time.sleep(99)'`)

	id := s.exec(undumpable+`print("cost: $ ", end=""); time.sleep(99)'`, args{"pty": true, "waitFor": "cost"}).SessionID
	equal(t, "atPrompt", s.do("poll", id, args{"timeout": noticeMs}).AtPrompt, false)
}

func TestPromptEndsOneWaitUntilSomethingNewHappens(t *testing.T) {
	needsProbe(t)
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		id := s.untilPrompt(`read a; read b; read -p 'Sure? ' c; echo done`, args{"pty": false}).SessionID
		again := s.do("poll", id, args{"timeout": noticeMs})
		equal(t, "still at the prompt, after the whole wait", again.AtPrompt && again.IdleMs >= noticeMs, true)

		next := s.do("submit", id, args{"timeout": longMs})
		equal(t, "at the next prompt, before the deadline", next.AtPrompt && next.IdleMs < longMs/2, true)
	})
}

func TestOnlyABlockedQuestionEndsAWaitFor(t *testing.T) {
	t.Parallel()
	needsProbe(t)
	s := start(t, setup{})
	for _, c := range []struct {
		program, command string
		matched          bool
	}{
		{"bash", `printf 'Overwrite? '; read a; echo ready`, false},
		{"bash", `(sleep 0.4; echo ready) & echo starting; read a`, true},
		{"node", `node -e 'process.stdin.resume(); process.stdout.write("building: "); setTimeout(console.log, 400, "ready")'`, true},
	} {
		s.subtest(c.command, func(t *testing.T, s *server) {
			testenv.Need(t, c.program)
			r := s.exec(c.command, args{"waitFor": "ready"})
			equal(t, "status, matched, early", []any{r.Status, *r.Matched, r.IdleMs < longMs/2}, []any{"running", c.matched, true})
		})
	}
}
