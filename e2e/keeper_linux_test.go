package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestKeeperTakesOverBeforeTheLibrariesAreInitialised(t *testing.T) {
	t.Parallel()
	trace := func(env ...string) string {
		cmd := prepare(t, setup{env: append(env, "GODEBUG=inittrace=1")}).command("--version")
		out, _ := cmd.CombinedOutput() // a keeper with no socket fails, once it has taken over
		return string(out)
	}
	contains(t, trace(), "jsonschema")
	asKeeper := trace("EXEC_MCP_KEEPER=free")
	contains(t, asKeeper, "init os ")
	lacks(t, asKeeper, "jsonschema", "mcp-go", "net/http")
}

func TestCommandsStartAfterTheBinaryIsReplacedOrDeleted(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "exec-mcp")
	// Not written from this process, whose other forks would hold the file open.
	check(t, exec.Command("cp", binary, path).Run())
	s := start(t, setup{argv: []string{path}})
	outrunSpares := func() {
		for range 6 {
			equal(t, "output", s.exec("echo hi", args{"pty": true}).Output, "hi\n")
		}
	}
	check(t, os.Remove(path))
	outrunSpares()
	check(t, os.WriteFile(path, []byte("#!/bin/sh\nexit 1\n"), 0o755))
	outrunSpares()
}

// startWithKeeper runs command in the background, and returns its keeper too.
func (s *server) startWithKeeper(command string, more args) (id string, keeper int) {
	s.t.Helper()
	r := s.exec("echo $PPID; "+command, more, args{"waitFor": `\d+\n`})
	keeper, err := strconv.Atoi(strings.TrimSpace(r.Output))
	if err != nil || keeper <= 1 {
		s.t.Fatalf("no keeper's pid in %q", r.Output)
	}
	return r.SessionID, keeper
}

func stopKeeper(t *testing.T, pid int) {
	t.Helper()
	check(t, syscall.Kill(pid, syscall.SIGSTOP))
	awaitNone(t, "running keepers", func() []procEntry {
		return census(func(e procEntry) bool { return e.pid == pid && e.state != "T" })
	})
}

func TestKilledKeeperFailsItsSessionAlone(t *testing.T) {
	onPipeAndTerminal(t, func(t *testing.T, pty args) {
		s := start(t, setup{})
		other := s.background("cat")
		id, keeper := s.startWithKeeper("(nohup sleep 90 >/dev/null 2>&1 &); set -m; sleep 90 & sleep 90", pty)
		s.awaitSleepers(3)
		check(t, syscall.Kill(keeper, syscall.SIGKILL))

		r := s.finish(id)
		equal(t, "end", []any{r.Status, r.ExitCode, r.ExitSignal, s.sleepers()}, []any{"failed", (*int)(nil), "", 0})
		contains(t, r.Text, "helper process was killed")
		equal(t, "event", s.nextEvent().Status, "failed")
		equal(t, "other session", s.do("write", other, args{"data": "hi\n", "eof": true, "timeout": longMs}).Output, "hi\n")
		s.awaitRest()
	})
}

func TestStoppedKeeperStillEndsItsJob(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*server, string){
		"kill":          func(s *server, id string) { equal(s.t, "signal", s.do("kill", id).ExitSignal, "SIGTERM") },
		"server killed": func(s *server, _ string) { check(s.t, s.cmd.Process.Kill()) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, setup{config: endlessGrace})
			id, keeper := s.startWithKeeper("(setsid sleep 90 &); sleep 90", nil)
			s.awaitSleepers(2)
			stopKeeper(t, keeper)
			end(s, id)
			s.awaitNoJobProcesses()
		})
	}
}

func TestJobThatKeepsStoppingItsKeeperIsKilled(t *testing.T) {
	t.Parallel()
	s := start(t, setup{config: shortGrace})
	id, _ := s.startWithKeeper("trap '' TERM; read; while ((SECONDS < 40)); do kill -STOP $PPID; read -t .001; done", nil)
	s.do("submit", id)
	equal(t, "status and processes", []any{s.do("kill", id).Status, len(s.jobProcesses())}, []any{"killed", 0})
}

func TestSpareKeepersMayBeKilledOrStopped(t *testing.T) {
	onPipeAndTerminal(t, func(t *testing.T, pty args) {
		s := start(t, setup{})
		for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGTERM} {
			s.exec("true")
			eventually(t, "no keeper is starting", func() bool {
				return len(census(func(e procEntry) bool { return e.parent == s.cmd.Process.Pid && e.state != "S" && e.state != "Z" })) == 0
			})
			for _, spare := range s.keepers() {
				_ = syscall.Kill(spare.pid, sig) // one that was dismissed may have gone
			}
			equal(t, "output after "+sig.String(), s.exec("echo hi", pty).Output, "hi\n")
			for _, spare := range s.keepers() {
				_ = syscall.Kill(spare.pid, syscall.SIGCONT)
			}
		}
	})
}
