package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestInterruptOvertakesInputThatIsNotRead(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		for name, stuck := range map[string]args{
			"an end of input":  {"data": "y\n", "eof": true},
			"an overlong line": {"data": strings.Repeat("x", 9000) + "\n"},
			"a full terminal":  {"data": strings.Repeat("line\n", 100000)},
		} {
			id := s.exec("stty -echo; echo ready; exec sleep 300", args{"pty": true, "waitFor": "ready"}).SessionID
			s.do("write", id, stuck)
			s.do("send-keys", id, args{"keys": "C-c"})
			equal(t, "behind "+name, s.finish(id).ExitSignal, "SIGINT")
		}
	})
}

func TestRefusedKeysInterruptNothing(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		id := s.background("sleep 300", args{"stdin": "x"})
		s.refused("process", args{"action": "send-keys", "sessionId": id, "keys": []string{"C-c", "x"}}, "stdin is closed")
		equal(t, "signal", s.do("kill", id).ExitSignal, "SIGTERM")
	})
}

func TestPatternSeesAllThatItsPollDrains(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		id := s.background("seq 300000; echo READY; sleep 300")
		eventually(t, "all is printed", func() bool { return s.do("log", id, args{"limit": 1}).Output == "READY\n" })
		equal(t, "matched", s.do("poll", id, args{"waitFor": "READY", "timeout": 0}).Matched, new(true))
	})
}

func TestPatternIsTriedOnlyOnTheScreenWhileFullScreen(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		id := s.exec(`echo EARLIER; printf '\033[?1049h\033[2J\033[HUI'; sleep 300`, args{"pty": true, "waitFor": "UI"}).SessionID
		r := s.do("poll", id, args{"waitFor": "EARLIER", "timeout": 0})
		equal(t, "screen and match", []any{r.Output, r.Matched}, []any{"UI", new(false)})
	})
}

func TestHintsAndErrorsNameTheNextStep(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		s.background("sleep 300", args{"timeout": 0.05})
		contains(t, s.do("poll", "", args{"timeout": longMs}).Hint, "larger timeout")

		id := s.background("sleep 300", args{"title": "dev"})
		contains(t, s.do("poll", id, args{"timeout": 5}).Hint, "milliseconds")
		s.refused("process", args{"action": "poll", "sessionId": "dev"}, "did you mean sessionId "+id)
		s.refused("process", args{"action": "read", "sessionId": id}, "use one of", "poll")
	})
}

func TestSecretPromptsCommandWorksInABareShell(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	prompt := s.exec("read -rsp 'Password: ' p", args{"pty": true, "yieldMs": longMs})
	s.do("kill", prompt.SessionID)
	person := exec.Command("/bin/sh", "-c", regexp.MustCompile("`(.*)`").FindStringSubmatch(prompt.Hint)[1]+" --read-only")
	person.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + s.home, "GORACE=atexit_sleep_ms=0"}
	shown, err := person.CombinedOutput()
	check(t, err)
	contains(t, string(shown), "Password:")
}

func TestResizeKeepsItsPlaceAmongInputs(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{}, nil)
	id := w.call("exec", args{"command": "while read x; do stty size; done", "pty": true, "background": true}).SessionID
	for cols := 50; cols < 100; cols++ {
		w.sendCall("process", args{"action": "resize", "sessionId": id, "cols": cols})
		contains(t, w.call("process", args{"action": "submit", "sessionId": id, "waitFor": `^40 \d+\n`}).Output, fmt.Sprintln(40, cols))
	}
}

func TestLogAndResourceHoldTheEndOfWideLines(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{}, nil)
	id := w.call("exec", args{"command": `seq -f %0300g 300; echo THE END`}).SessionID
	page := w.call("process", args{"action": "log", "sessionId": id})
	equal(t, "page", []any{page.Offset, page.NextOffset, strings.HasSuffix(page.Output, "THE END\n")}, []any{new(201), 0, true})
	contains(t, string(w.ask("resources/read", args{"uri": "exec://sessions/" + id}).Result), "THE END")
}

func TestFedStdin(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		contains(t, s.exec(`read a; read b; echo "[$a][$b]"`, args{"pty": true, "stdin": "a\r\nb\r\n", "waitFor": `\]\n`}).Output, "[a][b]")
		equal(t, "bytes on a pipe", strings.TrimSpace(s.exec("wc -c", args{"stdin": "a\r\n"}).Output), "3")
		equal(t, "unbuffered for a session", s.exec("echo $PYTHONUNBUFFERED", args{"stdin": "x", "waitFor": "never"}).Output, "1\n")
	})
}
