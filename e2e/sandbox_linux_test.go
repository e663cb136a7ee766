package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"exec-mcp/internal/testenv"
)

const workspaceConfig = `{sandbox: {mode: "workspace"}}`

func startSandboxed(t *testing.T, with setup) *server {
	t.Helper()
	testenv.Need(t, "bwrap")
	if with.config == "" {
		with.config = workspaceConfig
	}
	return start(t, with)
}

// onEachSandboxedStream runs a scenario on a pipe and a terminal, as the tests'
// user and as an ordinary one.
func onEachSandboxedStream(t *testing.T, scenario func(t *testing.T, s *server, stream args)) {
	t.Parallel()
	for _, ordinary := range []bool{false, true} {
		for _, pty := range []bool{false, true} {
			t.Run(fmt.Sprintf("ordinary=%t,pty=%t", ordinary, pty), func(t *testing.T) {
				t.Parallel()
				scenario(t, startSandboxed(t, setup{ordinary: ordinary}), args{"pty": pty, "yieldMs": longMs})
			})
		}
	}
}

// lockIsHeld tells whether a process still has the lock that flock took on a
// file. Unlike a pid, that means the same inside a sandbox and outside.
func (p *process) lockIsHeld(name string) bool {
	file, err := os.Open(filepath.Join(p.workdir, name))
	check(p.t, err)
	defer file.Close()
	return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil
}

func TestSandboxAllowsAGoBuild(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "go")
	s := startSandboxed(t, setup{ordinary: true, files: map[string]string{
		"work/go.mod": "module sum\n", "work/sum.go": "package sum\n\nfunc Of(a, b int) int { return a + b }\n",
	}})
	// A package with no imports spares an empty cache the runtime's build.
	r := s.exec(`go build -o sum.a . && test -s sum.a && test -s "$GOCACHE/README"`, args{"yieldMs": longMs})
	equal(t, "status and output", []string{r.Status, r.Output}, []string{"completed", ""})
}

func TestSandboxAllowsAGitCommit(t *testing.T) {
	testenv.Need(t, "git")
	onEachSandboxedStream(t, func(t *testing.T, s *server, stream args) {
		equal(t, "init", s.exec("git init -q", stream).Status, "completed")
		r := s.exec("echo a > a && git add a && git -c user.name=t -c user.email=t@example.com commit -qm first && git log --format=%s", stream)
		equal(t, "log", r.Output, "first\n")
		// The repository is newer than the keeper that was started ahead.
		r = s.exec("touch .git/hooks/pre-commit || git config core.pager x", stream)
		equal(t, "changing hooks or config", r.Status, "failed")
		contains(t, r.Hint, ".git/hooks")
	})
}

func TestSandboxedJobPromptsAndIsKilled(t *testing.T) {
	onEachSandboxedStream(t, func(t *testing.T, s *server, stream args) {
		r := s.exec(`exec 9>lock; flock 9; setsid sleep 60 & read a; echo "got $a"; wait # marked`, stream)
		equal(t, "atPrompt", r.AtPrompt, true)
		commandLine, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", r.PID))
		check(t, err)
		contains(t, string(commandLine), "# marked")
		contains(t, s.do("submit", r.SessionID, args{"text": "y", "waitFor": "got y"}).Output, "got y")

		equal(t, "kill", s.do("kill", r.SessionID).Status, "killed")
		equal(t, "something survives", s.lockIsHeld("lock"), false)
	})
}

func TestSandboxedLeftoversAreKeptAndDaemonsLetGo(t *testing.T) {
	onEachSandboxedStream(t, func(t *testing.T, s *server, stream args) {
		r := s.exec("exec 9>child; flock 9; sleep 60 &", stream)
		equal(t, "status, childrenRunning, alive", []any{r.Status, r.ChildrenRunning, s.lockIsHeld("child")}, []any{"completed", true, true})
		s.do("kill", r.SessionID)
		equal(t, "the child survives kill", s.lockIsHeld("child"), false)

		r = s.exec(`exec 9>daemon; flock 9; setsid sh -c 'touch up; while test -e up; do sleep 0.05; done' >/dev/null 2>&1 </dev/null &
			until test -e up; do sleep 0.01; done`, stream)
		equal(t, "childrenRunning", r.ChildrenRunning, false)
		s.stop()
		equal(t, "the daemon lives", s.lockIsHeld("daemon"), true)
		check(t, os.Remove(filepath.Join(s.workdir, "up")))
		eventually(t, "the daemon ends", func() bool { return !s.lockIsHeld("daemon") })
	})
}

func TestSandboxedJobGetsItsGraceWhenTheServerIsKilled(t *testing.T) {
	onEachSandboxedStream(t, func(t *testing.T, s *server, stream args) {
		s.exec(`exec 9>lock; flock 9; trap '' HUP; trap 'echo bye; touch tidied; exit' TERM; setsid sleep 60 & echo up; wait`, stream, args{"waitFor": "up"})
		check(t, s.cmd.Process.Kill())
		eventually(t, "the job ends", func() bool { return !s.lockIsHeld("lock") })
		_, err := os.Stat(filepath.Join(s.workdir, "tidied"))
		check(t, err)
	})
}

func TestSandboxKeepsTheHostOutOfReach(t *testing.T) {
	t.Parallel()
	s := startSandboxed(t, setup{env: []string{"DEPLOY_TOKEN=abc-123-def"}, files: map[string]string{".ssh/id": "planted", "notes": "mine"}})
	loopback, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer loopback.Close()
	s.exec("true")
	s.write(".aws/credentials", "planted") // after a keeper was started ahead

	for _, c := range []struct {
		command, hint string
		more          args
	}{
		{"cat ~/.aws/credentials", "credentials", nil},
		{"cat ~/.ssh/id", "credentials", nil},
		{"echo x > ~/notes", "writes only", nil},
		{"ln -s ~/notes link && echo x > link", "writes only", nil},
		{"echo x > notes", "writes only", args{"workdir": s.home}},
		{"echo x > $TMPDIR/notes", "writes only", args{"env": args{"TMPDIR": s.home}}},
		{"echo x > ~/notes", "writes only", args{"host": "gateway"}},
		{"echo x > /dev/tcp/" + strings.Replace(loopback.Addr().String(), ":", "/", 1), "no network", nil},
		{"ls $EXEC_MCP_RUNTIME_DIR/*.sock", "", nil},
		{"printenv DEPLOY_TOKEN", "", nil},
	} {
		r := s.exec(c.command, c.more)
		equal(t, c.command, r.Status, "failed")
		contains(t, r.Hint, c.hint)
	}
	equal(t, "notes", s.exec("cat ~/notes").Output, "mine")
}

func TestReadOnlySandboxWritesOnlyTemporaryFiles(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bwrap")
	s := start(t, setup{args: []string{"--sandbox", "read-only"}})
	equal(t, "temporary file", s.exec("echo a > $TMPDIR/a && cat /tmp/a").Output, "a\n")
	contains(t, s.exec("touch a").Hint, "only in $TMPDIR")
}

func TestWorkspaceThatHoldsHomeStopsTheStart(t *testing.T) {
	t.Parallel()
	p := prepare(t, setup{})
	for _, workdir := range []string{"/", p.home} {
		output, code := p.run("--sandbox", "workspace", "--workdir", workdir)
		equal(t, "it started", code == 0, false)
		contains(t, output, "whole home folder", "--workdir")
	}
}

func TestNothingRunsWithoutAWorkingBubblewrap(t *testing.T) {
	t.Parallel()
	for complaint, want := range map[string]string{
		"":                                      "install the bubblewrap package",
		"Unknown option --ro-bind-fd":           "0.10 or later",
		"setting up uid map: Permission denied": "AppArmor",
	} {
		bin := t.TempDir()
		if complaint != "" {
			// Written by another process: one that this process holds open cannot be run.
			script := fmt.Sprintf("#!/bin/sh\necho 'bwrap: %s' >&2; exit 1\n", complaint)
			check(t, exec.Command("sh", "-c", `printf %s "$1" > "$0" && chmod +x "$0"`, filepath.Join(bin, "bwrap"), script).Run())
		}
		s := start(t, setup{config: workspaceConfig, env: []string{"PATH=" + bin}})
		s.refused("exec", args{"command": "echo > ran"}, "nothing runs", complaint, want)
		equal(t, "it ran", s.hasRun(), false)
	}
}

func TestElevatedLeavesTheSandbox(t *testing.T) {
	t.Parallel()
	call := args{"command": "echo > ran; touch ~/outside", "elevated": true}
	startSandboxed(t, setup{}).refused("exec", call, "tools.elevated.enabled")

	s := startSandboxed(t, setup{config: `{sandbox: {mode: "workspace"}, tools: {elevated: {enabled: true, ask: false}}}`})
	contains(t, s.exec("touch ~/outside").Hint, "set elevated")
	equal(t, "without asking", s.call("exec", call).Status, "completed")

	user := newApprover("no", "once")
	s = startSandboxed(t, setup{config: `{sandbox: {mode: "workspace"}, tools: {elevated: {enabled: true}}}`, answer: user.answer})
	s.refused("exec", call, "did not approve")
	equal(t, "it ran", s.hasRun(), false)
	equal(t, "after a yes", s.call("exec", call).Status, "completed")
	contains(t, user.questions(t, 2)[0], "OUTSIDE")
}

func TestNodeNeedsElevatedUnderASandbox(t *testing.T) {
	t.Parallel()
	const elevated = `tools: {elevated: {enabled: true, ask: false}}`
	s := startSandboxed(t, nodeSetup(t, `sandbox: {mode: "workspace"}, `+elevated, elevated, runNode))
	s.refused("exec", args{"command": "true", "node": "far"}, "outside the sandbox", "elevated")
	equal(t, "node", s.exec("touch ~/outside", onFar, args{"elevated": true}).Node, "far")
}

func TestWorkdirThatTheSandboxHidesIsExplained(t *testing.T) {
	t.Parallel()
	s := startSandboxed(t, setup{})
	hidden, err := os.MkdirTemp("/tmp", "e2e")
	check(t, err)
	t.Cleanup(func() { check(t, os.Remove(hidden)) })
	s.refused("exec", args{"command": "true", "workdir": hidden}, "the sandbox has its own /tmp")

	check(t, s.cmd.Process.Kill())
	eventually(t, "no sandbox of the failed start is left", func() bool {
		commandLines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		return !slices.ContainsFunc(commandLines, func(path string) bool {
			line, _ := os.ReadFile(path)
			return strings.Contains(string(line), s.workdir)
		})
	})
}
