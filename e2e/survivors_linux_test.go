package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"exec-mcp/internal/testenv"
)

// escapees starts a sleep in each way of getting away from a shell, and one more
// to wait on. Each outlasts patience, so none passes a test by ending by itself.
const escapees, escapeeCount = `sleep 90 &
nohup sleep 90 >/dev/null 2>&1 &
(sleep 90 &)
set -m; sleep 90 & set +m
setsid sleep 90 &
(setsid sleep 90 &)
(setsid env -i sleep 90 &)
sleep 90; :`, 8

const (
	// endlessGrace fails a test in which something has to wait for SIGKILL.
	endlessGrace = `{tools: {exec: {killGraceMs: 80000}}}`
	shortGrace   = `{tools: {exec: {killGraceMs: 200}}}`
)

func onPipeAndTerminal(t *testing.T, scenario func(t *testing.T, pty args)) {
	t.Parallel()
	for name, pty := range map[string]bool{"pipe": false, "pty": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, args{"pty": pty})
		})
	}
}

func TestNoKindOfChildSurvives(t *testing.T) {
	endings := map[string]func(*wire, args){
		"kill": func(w *wire, call args) {
			id := w.call("exec", merge(call, []args{{"background": true}})).SessionID
			w.awaitSleepers(escapeeCount)
			equal(w.t, "status", w.call("process", args{"action": "kill", "sessionId": id}).Status, "killed")
			equal(w.t, "processes when kill returns", len(w.jobProcesses()), 0)
		},
		"timeout": func(w *wire, call args) {
			// On a loaded machine a short timeout may strike before all have started.
			for timeout, most := 0.5, 0; most < escapeeCount; timeout *= 2 {
				poll := args{"action": "poll", "sessionId": w.call("exec", merge(call, []args{{"timeout": timeout, "background": true}})).SessionID}
				eventually(w.t, "it times out", func() bool {
					most = max(most, w.sleepers())
					return w.call("process", poll).TimedOut
				})
				equal(w.t, "processes when the timeout is reported", len(w.jobProcesses()), 0)
			}
		},
		"cancellation": func(w *wire, call args) {
			id := w.sendCall("exec", merge(call, []args{{"yieldMs": 55000}}))
			w.awaitSleepers(escapeeCount)
			w.notify("notifications/cancelled", args{"requestId": id})
			w.awaitRest()
		},
		"server killed": func(w *wire, call args) {
			w.call("exec", merge(call, []args{{"background": true}}))
			w.awaitSleepers(escapeeCount)
			check(w.t, w.cmd.Process.Kill())
			w.awaitNoJobProcesses()
		},
	}
	onPipeAndTerminal(t, func(t *testing.T, pty args) {
		for name, end := range endings {
			for _, ordinary := range []bool{false, true} {
				t.Run(fmt.Sprint(name, ", ordinary ", ordinary), func(t *testing.T) {
					t.Parallel()
					end(dial(t, setup{config: endlessGrace, ordinary: ordinary}, nil), merge(args{"command": escapees}, []args{pty}))
				})
			}
		}
	})
}

func TestNoKindOfChildSurvivesInTheSandbox(t *testing.T) {
	testenv.Need(t, "bwrap")
	onPipeAndTerminal(t, func(t *testing.T, pty args) {
		s := start(t, setup{config: endlessGrace, args: []string{"--sandbox", "workspace"}})
		id := s.background(escapees, pty)
		s.awaitSleepers(escapeeCount)
		equal(t, "status and processes", []any{s.do("kill", id).Status, len(s.jobProcesses())}, []any{"killed", 0})

		s.background("trap 'seq 50000 && touch tidied; exit' TERM; ("+escapees+") & wait", pty)
		s.awaitSleepers(escapeeCount)
		check(t, s.cmd.Process.Kill())
		s.awaitNoJobProcesses()
		_, err := os.Stat(filepath.Join(s.workdir, "tidied"))
		check(t, err)
	})
}

func TestKillEndsWhatResists(t *testing.T) {
	t.Parallel()
	// The loops end by themselves, and fork some hundred times a second at most.
	for name, c := range map[string]struct{ config, command string }{
		"ignoring SIGTERM": {shortGrace, `(trap '' TERM HUP; echo ready; sleep 90) 2>&1 & sleep 90`},
		"stopped":          {endlessGrace, `sleep 90 & kill -STOP $!; echo ready; kill -STOP $$`},
		"forking": {shortGrace, `trap '' TERM HUP
			for i in $(seq 500); do (setsid sleep 40 &); sleep .01; [ $i = 10 ] && echo ready; done`},
		"forking and exiting": {shortGrace, `trap '' TERM HUP
			hop() { sleep .005; [ $1 = 10 ] && echo ready; [ $1 -lt 900 ] && hop $(($1+1)) & }; hop 0; sleep 90`},
	} {
		t.Run(name, func(t *testing.T) {
			onPipeAndTerminal(t, func(t *testing.T, pty args) {
				s := start(t, setup{config: c.config})
				id := s.exec(c.command, pty, args{"waitFor": "ready"}).SessionID
				r := s.do("kill", id)
				equal(t, "status, children, processes", []any{r.Status, r.ChildrenRunning, len(s.jobProcesses())}, []any{"killed", false, 0})
			})
		})
	}
}

func TestKillNamesWhatItCouldNotEnd(t *testing.T) {
	t.Parallel()
	if os.Getuid() != 0 {
		t.Skip("only root can set up a process of a second user")
	}
	const stranger = nobody - 1 // as unprivileged, but out of the server's reach
	s := start(t, setup{config: shortGrace, ordinary: true})
	become := filepath.Join(s.workdir, "become")
	check(t, exec.Command("cp", testenv.Need(t, "setpriv"), become).Run())
	check(t, os.Chown(become, stranger, nobody))
	check(t, os.Chmod(become, 0o750|os.ModeSetuid))

	r := s.exec(fmt.Sprintf(`./become --reuid %d bash -c 'echo ready; until [ -e go ] || ((SECONDS > 60)); do read -t .05; done' <&0 & wait`,
		stranger), args{"waitFor": "ready"})
	if r.Status != "running" {
		testenv.Lacks(t, "set-user-id programs in /tmp")
	}
	killed := s.do("kill", r.SessionID)
	equal(t, "kill", []any{killed.Status, killed.ChildrenRunning}, []any{"killed", true})
	contains(t, killed.Text, `could not end "bash" (pid `)

	s.write("work/go", "")
	eventually(t, "the session says that it has gone", func() bool { return !s.do("poll", r.SessionID).ChildrenRunning })
	lacks(t, s.do("poll", r.SessionID).Text, "could not end")
}

func TestKillHangsUpOnAnInteractiveShell(t *testing.T) {
	t.Parallel()
	s := start(t, setup{config: endlessGrace})
	id := s.background("bash --norc -i", args{"pty": true})
	s.do("submit", id, args{"text": "sleep 90 & sleep 90"})
	s.awaitSleepers(2)
	equal(t, "status and processes", []any{s.do("kill", id).Status, len(s.jobProcesses())}, []any{"killed", 0})
}

func TestTimeoutSaysAfterHowLong(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		r := s.finish(s.background("sleep 90", args{"timeout": 0.3}))
		equal(t, "end", []any{r.Status, r.TimedOut, r.ExitSignal, r.DurationMs >= 300}, []any{"failed", true, "SIGTERM", true})
		contains(t, r.Text, "timed out after ")
		equal(t, "event", s.nextEvent().TimedOut, true)
	})
}

func TestNothingOutlivesTheServer(t *testing.T) {
	signal := func(sig syscall.Signal) func(*wire) {
		return func(w *wire) { check(w.t, w.cmd.Process.Signal(sig)) }
	}
	endings := map[string]func(*wire){
		"stdin closed":  func(w *wire) { w.stdin.Close() },
		"stdout closed": func(w *wire) { w.stdout.Close(); w.send("ping", nil) },
		"SIGINT":        signal(syscall.SIGINT), "SIGTERM": signal(syscall.SIGTERM),
		"SIGHUP": signal(syscall.SIGHUP), "SIGKILL": signal(syscall.SIGKILL),
	}
	// The handler waits until the server has gone, then prints more than a pipe holds.
	const tidy = `trap 'until [ -e gone ]; do sleep .02; done; seq 50000 && touch tidied; exit' TERM; sleep 90 & wait`
	onPipeAndTerminal(t, func(t *testing.T, pty args) {
		for name, end := range endings {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				w := dial(t, setup{config: endlessGrace}, nil)
				for _, command := range []string{"sleep 90 | cat", "sleep 90 & exit", "(setsid sleep 90 &); cat", tidy} {
					w.call("exec", merge(args{"command": command, "background": true}, []args{pty}))
				}
				w.awaitSleepers(4)
				keepers := w.keepers()
				end(w)
				receive(t, w.exited, "the server's exit")
				w.write("work/gone", "")
				w.awaitNoJobProcesses()
				_, err := os.Stat(filepath.Join(w.workdir, "tidied"))
				check(t, err)
				for _, k := range keepers {
					awaitNone(t, "keepers", func() []procEntry {
						return census(func(e procEntry) bool { return e.pid == k.pid && e.state != "Z" })
					})
				}
			})
		}
	})
}

func TestJobThatIgnoresSIGTERMIsKilledAfterTheServerHasGone(t *testing.T) {
	t.Parallel()
	s := start(t, setup{config: shortGrace})
	s.background(`trap '' TERM; sleep 90`)
	s.awaitSleepers(1)
	check(t, s.cmd.Process.Kill())
	s.awaitNoJobProcesses()
}

func TestChildrenLeftRunningKeepTheirSession(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		for _, pty := range []bool{false, true} {
			r := s.exec(`(until [ -e go ]; do sleep .02; done; rm go; echo later; sleep 90) & echo done; exit 3`, args{"pty": pty})
			equal(t, "exec", []any{r.Status, r.ExitCode, r.ChildrenRunning, r.Output}, []any{"failed", new(3), true, "done\n"})
			equal(t, "listed", s.do("list", "").Sessions[0].ChildrenRunning, true)
			s.refused("process", args{"action": "clear", "sessionId": r.SessionID}, "still running")

			s.write("work/go", "")
			equal(t, "later output", s.do("poll", r.SessionID, args{"waitFor": "later\n"}).Output, "later\n")
			end := s.do("kill", r.SessionID)
			equal(t, "kill", []any{end.Status, end.ExitCode, end.ChildrenRunning, len(s.jobProcesses())}, []any{"failed", new(3), false, 0})
			s.do("clear", r.SessionID)
		}
		equal(t, "events", len(s.events), 0)
	})
}

func TestChildrenLeftRunningHaveNoTimeout(t *testing.T) {
	onPipeAndTerminal(t, func(t *testing.T, pty args) {
		s := start(t, setup{})
		id := s.exec(`(sleep 3; echo alive) & echo started`, pty, args{"timeout": 2.5}).SessionID
		r := s.do("poll", id, args{"timeout": longMs})
		equal(t, "end", []any{r.Status, r.ChildrenRunning, r.Output}, []any{"completed", false, "alive\n"})
	})
}

func TestDaemonIsLetGoOnceItsCommandHasEnded(t *testing.T) {
	// The daemon ends when told to, with its folder, or after a minute.
	const daemon = `setsid -f bash -c 'touch up; until [ -e go ] || [ ! -e up ] || ((SECONDS > 60)); do sleep .02; done; touch alive'
		until [ -e up ]; do sleep .01; done`
	onPipeAndTerminal(t, func(t *testing.T, pty args) {
		for name, rest := range map[string]string{"alone": "", "beside a child": "; sleep 90 &"} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				s := start(t, setup{config: endlessGrace})
				r := s.exec(daemon+rest, pty)
				equal(t, "status and children", []any{r.Status, r.ChildrenRunning}, []any{"completed", rest != ""})
				if r.ChildrenRunning {
					equal(t, "children after kill", s.do("kill", r.SessionID).ChildrenRunning, false)
				}
				s.do("kill", s.background("sleep 90")) // the next job does not inherit it
				_, code := s.run("drain")
				equal(t, "drain's exit code", code, 0)

				check(t, s.cmd.Process.Kill())
				receive(t, s.exited, "the server's exit")
				s.write("work/go", "")
				s.awaitNoJobProcesses()
				_, err := os.Stat(filepath.Join(s.workdir, "alive"))
				check(t, err)
			})
		}
	})
}

func TestSignalIsOnlySent(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		for _, pty := range []bool{false, true} {
			const command = `trap 'echo hup' HUP; trap 'echo usr1' USR1; echo ready; while ((SECONDS < 90)); do read -t .05; done`
			id := s.exec(command, args{"pty": pty, "waitFor": "ready"}).SessionID
			for signal, answer := range map[string]string{"SIGHUP": "hup", "usr1": "usr1"} {
				equal(t, "status", s.do("kill", id, args{"signal": signal}).Status, "running")
				eventually(t, "the trap has run", func() bool { return s.do("log", id, args{"grep": answer}).Matches == 1 })
			}
			s.refused("process", args{"action": "kill", "sessionId": id, "signal": "LOUD"}, "LOUD", "INT")
			s.refused("process", args{"action": "kill", "sessionId": id, "signal": "-1"}, "unknown signal")
			s.do("kill", id, args{"signal": "KILL"})
			end := s.finish(id)
			equal(t, "end", []string{end.Status, end.ExitSignal}, []string{"failed", "SIGKILL"})
			s.refused("process", args{"action": "kill", "sessionId": id, "signal": "INT"}, "has ended")
		}
	})
}

func TestSignalReachesAWholePipeline(t *testing.T) {
	onPipeAndTerminal(t, func(t *testing.T, pty args) {
		s := start(t, setup{})
		id := s.background("sleep 90 | sleep 90", pty)
		s.awaitSleepers(2)
		s.do("kill", id, args{"signal": "INT"})
		equal(t, "signal", s.finish(id).ExitSignal, "SIGINT")
		s.awaitRest()
	})
}
