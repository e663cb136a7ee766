package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"exec-mcp/internal/testenv"
)

// awaitEndOf waits until a process is gone. Signal 0 only asks.
func awaitEndOf(t *testing.T, pidText string) {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(pidText))
	if err != nil || pid <= 1 {
		t.Fatalf("%q is not a job's pid", pidText)
	}
	eventually(t, "the process is gone", func() bool { return syscall.Kill(pid, 0) != nil })
}

func TestCommandReachesEachShellUntouched(t *testing.T) {
	t.Parallel()
	heredoc := func(lines int) string {
		return "echo $#; wc -l <<'END' | tr -d ' '\n" + strings.Repeat("é '\" $1 `x` \\ 4567\n", lines) + "END"
	}
	rcFiles := map[string]string{".bashrc": "echo rc", ".zshenv": "echo rc", "env.sh": "echo rc"}
	for _, name := range []string{"bash", "zsh", "sh"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, setup{
				config: fmt.Sprintf(`{tools: {exec: {shell: %q}}}`, testenv.Need(t, name)),
				files:  rcFiles, env: []string{"BASH_ENV=../env.sh", "ENV=../env.sh", "SSH_CLIENT=set"},
			})
			for command, want := range map[string]string{
				`basename "$0"`: name + "\n",
				"for i in 1 2 3; do echo o$i; echo e$i >&2; done": "o1\ne1\no2\ne2\no3\ne3\n",
				"cat <<END\n  a\nEND":                             "  a\n",
				"echo a # comment":                                "a\n",
				"-x 2>/dev/null; echo $?":                         "127\n",
				"+x 2>/dev/null; echo $?":                         "127\n",
				heredoc(7000):                                     "0\n7000\n",
				heredoc(52000):                                    "0\n52000\n",
			} {
				equal(t, fmt.Sprintf("%.50q", command), s.exec(command).Output, want)
			}
		})
	}
}

func TestShellFollowsTheUsersIfItIsBashOrZsh(t *testing.T) {
	t.Parallel()
	for users, want := range map[string]string{testenv.Need(t, "zsh"): "zsh\n", "/bin/sh": "bash\n", "/no/such/zsh": "bash\n", "": "bash\n"} {
		equal(t, users, start(t, setup{env: []string{"SHELL=" + users}}).exec(`basename "$0"`).Output, want)
	}
}

func TestWorkdirAndStdin(t *testing.T) {
	onEachRoute(t, setup{files: map[string]string{"work/a b/f": "", "x/f": ""}}, func(t *testing.T, s *server) {
		for given, want := range map[string]string{"": "/work", "a b": "/work/a b", "..": "", "~": "", "~/x": "/x"} {
			equal(t, "workdir "+given, s.exec("pwd", args{"workdir": given}).Output, s.home+want+"\n")
		}
		equal(t, "no stdin", s.exec("cat").Status, "completed")
		equal(t, "no terminal", s.exec("true </dev/tty").Status, "failed")
		equal(t, "fed", s.exec("wc -c | tr -d ' '", args{"stdin": strings.Repeat("x", 200_000)}).Output, "200000\n")
		equal(t, "fed and unread", s.exec("true", args{"stdin": strings.Repeat("x", 200_000)}).Status, "completed")
		equal(t, "fed in a terminal", s.exec("cat >f", args{"stdin": "abc", "pty": true}).Status, "completed")
		equal(t, "what it got", s.exec("cat f").Output, "abc")

		for _, plan := range []args{{"background": true}, {"pty": true}, {"yieldMs": 0}, {"waitFor": "ready"}} {
			equal(t, "stdin with "+asJSON(t, plan), s.exec("printf 'ready: '; cat", plan).StdinWritable, new(true))
		}
	})
}

func TestSearchWithoutAPathLooksInTheFolder(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "rg")
	equal(t, "output", start(t, setup{}).exec("echo needle > f; rg needle").Output, "f:needle\n")
}

func TestGitNeitherPagesNorWaitsForAnEditor(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	s := start(t, setup{files: map[string]string{".gitconfig": "[user]\nname=t\nemail=t@example.com\n[core]\npager=less\neditor=vi\n"}})
	s.exec("git init -q && seq 500 >f && git add f")
	diff := s.exec("git diff --cached", args{"pty": true, "yieldMs": longMs})
	equal(t, "diff", diff.Status, "completed")
	contains(t, diff.Output, "+1\n", "+500\n")
	contains(t, s.exec("git commit").Output, "empty commit message")
}

func TestExitAtTheYieldIsReportedExactlyOnce(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		results := make([]result, 30)
		var calls sync.WaitGroup
		for i := range results {
			calls.Go(func() {
				var err error
				if results[i], err = s.try(t.Context(), "exec", args{"command": "sleep .05; seq 2000", "yieldMs": 40 + 3*i}); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()

		owed := map[string]bool{}
		for _, r := range results {
			if r.Status == "running" {
				owed[r.SessionID] = true
				r = s.finish(r.SessionID)
			} else {
				equal(t, "id of a finished command", r.SessionID, "")
			}
			equal(t, "output", r.Output, numberLines(1, 2000))
		}
		equal(t, "sessions", len(s.do("list", "").Sessions), len(owed))
		owed[s.background("echo last")] = true
		for range len(owed) {
			id := s.nextEvent().SessionID
			equal(t, "event for "+id+" is owed", owed[id], true)
			delete(owed, id)
		}
	})
}

func TestBackgroundAlwaysReturnsRunningAndTailDrainsNothing(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		equal(t, "status", s.exec("true", args{"background": true}).Status, "running")
		r := s.exec("seq 2000; printf '> '; read a", args{"yieldMs": longMs, "timeout": 0})
		all := numberLines(1, 2000) + "> "
		equal(t, "tail", r.Tail, all[len(all)-2000:])
		equal(t, "time left", r.TimeoutInMs, 0)
		equal(t, "poll", s.do("poll", r.SessionID).Output, all)
	})
}

func TestSessionsAreNamedByVerbAndTarget(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		equal(t, "derived", s.exec("cd web && FOO=1 make test", args{"background": true}).Name, "make test")
		equal(t, "title", s.exec("true", args{"background": true, "title": "my\njob"}).Name, "my job")
	})
}

func TestWithoutProcessExecWaitsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	s := start(t, setup{config: `{tools: {deny: ["process"], exec: {backgroundMs: 10, maxYieldMs: 10}}}`})
	for _, ignored := range []args{{}, {"background": true}, {"yieldMs": 10}, {"waitFor": "a"}, {"waitFor": "("}, {"pty": true}} {
		r := s.exec("echo a; cat; cat; sleep .05; echo b", ignored)
		hasExactly(t, r, "durationMs exitCode output status")
		equal(t, asJSON(t, ignored), r.Output, "a\nb\n")
	}

	left := s.exec("sleep 300 & echo $!")
	hasExactly(t, left, "durationMs exitCode output status")
	equal(t, "status", left.Status, "completed")
	awaitEndOf(t, left.Output)

	cut := s.exec("seq 100000")
	hasExactly(t, cut, "durationMs exitCode hint omittedLines output status totalLines")
	lacks(t, cut.Text, "process", "session")
	equal(t, "timed out", s.exec("sleep 300", args{"timeout": 0.05}).TimedOut, true)
}

func TestCancellingExecKillsItsCommandAndIsNotAnswered(t *testing.T) {
	t.Parallel()
	for _, with := range []setup{{}, {protocol: stateless}, {viaNode: true}, {config: `{tools: {deny: ["process"]}}`}} {
		w := dial(t, with, nil)
		call := w.sendCall("exec", args{"command": "echo $$ >new; mv new pid; sleep 300", "yieldMs": 55000})
		var pid []byte
		eventually(t, "the command runs", func() bool {
			pid, _ = os.ReadFile(filepath.Join(w.workdir, "pid"))
			return pid != nil
		})
		w.notify("notifications/cancelled", args{"requestId": call})
		awaitEndOf(t, string(pid))
		w.stdin.Close()
		for line := range w.lines {
			t.Errorf("after the cancellation: %s", line)
		}
	}
}
