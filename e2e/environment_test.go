package e2e

import (
	"fmt"
	"strings"
	"testing"

	"exec-mcp/internal/testenv"
)

func TestCommandsEnvironment(t *testing.T) {
	const show = `echo "$OPENCLAW_SHELL $MINE $PAGER $GIT_PAGER $GH_PAGER $TERM ${GIT_EDITOR--} ${GIT_TERMINAL_PROMPT--} ${PYTHONUNBUFFERED--}"`
	onEachRoute(t, setup{env: []string{"MINE=server", "PAGER=less", "OPENCLAW_SHELL=other"}}, func(t *testing.T, s *server) {
		for _, c := range []struct {
			given args
			want  string
		}{
			{args{}, "exec server cat cat cat dumb true 0 -\n"},
			{args{"yieldMs": longMs}, "exec server cat cat cat dumb true 0 1\n"},
			{args{"pty": true}, "exec server cat cat cat xterm-256color - - 1\n"},
			{
				args{"env": args{"OPENCLAW_SHELL": "x", "MINE": "$(call)", "PAGER": "more", "TERM": "vt100", "GIT_EDITOR": ""}},
				"exec $(call) more cat cat vt100  0 -\n",
			},
		} {
			equal(t, asJSON(t, c.given), s.exec(show, c.given).Output, c.want)
		}
		equal(t, "characters", s.exec(`a=猫; echo ${#a}`).Output, "1\n")
	})
}

func TestLoginShellFillsInWhatIsUnset(t *testing.T) {
	t.Parallel()
	const rc = `case $- in *i*) ;; *) return ;; esac
echo welcome; read answer
export PATH=$HOME/bin:/usr/bin:/bin JAVA_HOME='/j
k' MINE=login DEMO_TOKEN=not-a-real-value LANG=C
`
	files := map[string]string{".bash_profile": ". ~/.bashrc", ".bashrc": rc, ".zshrc": rc, "bin/mytool": "#!/bin/sh\necho found"}
	for _, name := range []string{"bash", "zsh"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, setup{
				config: `{tools: {exec: {pathPrepend: ["~/first"]}}}`, files: files,
				env: []string{"SHELL=" + testenv.Need(t, name), "PATH=/usr/bin:/inherited:/bin", "MINE=server"},
			})
			equal(t, "output", s.exec(`mytool; echo "$PATH $JAVA_HOME $MINE ${DEMO_TOKEN--} $LANG"`).Output,
				fmt.Sprintf("found\n%[1]s/first:/inherited:%[1]s/bin:/usr/bin:/bin /j\nk server - C\n", s.home))
		})
	}
}

func TestLoginEnvCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	s := start(t, setup{config: `{tools: {exec: {loginEnv: false}}}`, files: map[string]string{".bash_profile": "touch ~/work/ran; export A=1"}})
	equal(t, "output", s.exec("ls; echo ${A--}").Output, "-\n")
}

func TestBrokenProfileCostsNothingElse(t *testing.T) {
	t.Parallel()
	for name, profile := range map[string]string{
		"exits":         "exit 1",
		"cannot parse":  "if then (",
		"is replaced":   "exec cat",
		"hangs":         "exec sleep 300",
		"floods":        "head -c 9000000 /dev/zero",
		"leaves a job":  "sleep 300 & echo $! >~/work/pid",
		"closes stdout": "exec >&-",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, setup{env: []string{"MINE=server"}, files: map[string]string{".bash_profile": "echo $$ >~/work/pid\n" + profile}})
			mine, pid, _ := strings.Cut(s.exec("echo $MINE; cat pid").Output, "\n")
			equal(t, "variable", mine, "server")
			awaitEndOf(t, pid)
		})
	}
}
