package e2e

import (
	"strings"
	"testing"
)

func TestListShowsBackgroundedSessionsNewestFirst(t *testing.T) {
	onEachRoute(t, setup{config: `{tools: {exec: {inputWaitIdleMs: 20}}}`}, func(t *testing.T, s *server) {
		failed := s.background("exit 3")
		s.finish(failed)
		s.exec("echo foreground")
		reading, closed := s.background("cat"), s.background("sleep 300", args{"stdin": "x"})

		var list []fields
		eventually(t, "both are idle", func() bool {
			list = s.do("list", "").Sessions
			return len(list) != 3 || list[0].IdleMs > 20 && list[1].WaitingForInput
		})
		var got [][]any
		for _, e := range list {
			got = append(got, []any{e.SessionID, e.Name, e.Status, e.ExitCode, e.StdinWritable, e.WaitingForInput, e.PID > 0 && e.RuntimeMs > 0})
		}
		equal(t, "list", asJSON(t, got), asJSON(t, [][]any{
			{closed, "sleep 300", "running", nil, false, false, true},
			{reading, "cat", "running", nil, true, true, true},
			{failed, "exit 3", "failed", 3, false, false, true},
		}))
		for _, action := range []string{"poll", "log"} {
			r := s.do(action, reading)
			equal(t, action+" is waiting for input", r.WaitingForInput, true)
			contains(t, r.Text, "waiting for input")
		}
	})
}

func TestLogPagesByLineAndDrainsNothing(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		id := s.background("seq 300")
		s.nextEvent()
		lines := strings.SplitAfter(numberLines(1, 300), "\n")
		for _, c := range []struct {
			given    args
			from, to int
		}{
			{args{}, 100, 300},
			{args{"limit": 2}, 298, 300},
			{args{"limit": 999}, 0, 300},
			{args{"offset": 0}, 0, 300},
			{args{"offset": 10, "limit": 2}, 10, 12},
			{args{"offset": 300}, 300, 300},
		} {
			r := s.do("log", id, c.given)
			equal(t, asJSON(t, c.given), []any{r.Output, r.Offset, r.TotalLines, r.Hint != ""},
				[]any{strings.Join(lines[c.from:c.to], ""), &c.from, 300, len(c.given) == 0})
		}
		equal(t, "poll", s.do("poll", id).Output, numberLines(1, 300))
		again := s.do("poll", id)
		equal(t, "poll after the end", []any{again.Status, again.ExitCode, again.Output}, []any{"completed", new(0), ""})
	})
}

func TestInputActionsOnAPipe(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		id := s.background("cat")
		s.do("write", id, args{"data": "a"})
		s.do("submit", id, args{"text": "b"})
		s.do("submit", id)
		s.do("paste", id, args{"text": "c\nd"})
		s.do("send-keys", id, args{"keys": []string{"g", "space", "ENTER", "C-d"}, "hex": []string{"66"}, "literal": "e"})
		equal(t, "output", s.finish(id).Output, "ab\n\nc\ndefg \n")

		id = s.background("sleep 300")
		s.do("write", id, args{"eof": true})
		s.refused("process", args{"action": "write", "sessionId": id, "data": "x"}, "stdin is closed")
		s.do("send-keys", id, args{"keys": "^C"})
		equal(t, "signal", s.finish(id).ExitSignal, "SIGINT")
	})
}

func TestInputToWhatACommandLeftKeepsItsStatus(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		id := s.exec("exec 3<&0; cat <&3 &", args{"yieldMs": longMs}).SessionID
		r := s.do("write", id, args{"data": "x"})
		equal(t, "state", []any{r.Status, r.ChildrenRunning}, []any{"completed", true})
	})
}

func TestInputActionsInATerminal(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		ready := func(command string) string {
			return s.exec(command, args{"pty": true, "waitFor": `ready\n`}).SessionID
		}
		id := ready("echo ready; exec sleep 300")
		s.do("send-keys", id, args{"keys": []string{"Ctrl+C"}})
		end := s.finish(id)
		equal(t, "end", []any{end.Status, end.ExitSignal, end.ExitCode}, []any{"failed", "SIGINT", (*int)(nil)})

		id = ready(`stty -echo; echo ready; cat; read a; echo "+$a"`)
		s.do("write", id, args{"data": "abc", "eof": true})
		s.do("submit", id, args{"text": "more"})
		equal(t, "eof after a partial line", s.finish(id).Output, "abc+more\n")

		for _, size := range []int{6000, 100_000} {
			id = ready("stty -echo; echo ready; wc -c")
			s.do("write", id, args{"data": strings.Repeat("x", size) + "\n", "eof": true})
			equal(t, "a long line", strings.TrimSpace(s.finish(id).Output), asJSON(t, size+1))
		}

		for _, c := range []struct {
			mode      string
			bracketed any
			want      string
		}{{"l", nil, "ab"}, {"l", true, "^[[200~ab^[[201~"}, {"h", nil, "^[[200~ab^[[201~"}, {"h", false, "ab"}} {
			id = ready(`stty -echo; printf '\033[?2004` + c.mode + `ready\n'; head -1 | cat -v`)
			s.do("paste", id, args{"text": "ab", "bracketed": c.bracketed})
			s.do("submit", id)
			equal(t, "paste", s.finish(id).Output, c.want+"\n")
		}

		id = ready("echo ready; read a; stty size")
		s.do("resize", id, args{"cols": 50})
		s.do("submit", id)
		s.finish(id)
		contains(t, s.do("screen", id).Output, "ready\n\n40 50")
	})
}

func TestKillClearAndRemove(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		killed := s.background("sleep 300")
		r := s.do("kill", killed)
		equal(t, "kill", []string{r.Status, r.ExitSignal}, []string{"killed", "SIGTERM"})
		contains(t, s.do("kill", killed).Hint, "already ended")
		equal(t, "poll", s.do("poll", killed).Status, "killed")
		s.do("clear", killed)

		signalled := s.background("sleep 300")
		s.do("kill", signalled, args{"signal": "hup"})
		r = s.finish(signalled)
		equal(t, "signalled", []string{r.Status, r.ExitSignal}, []string{"failed", "SIGHUP"})
		s.do("remove", signalled)

		removed := s.exec("sleep 300", args{"background": true})
		equal(t, "remove", s.do("remove", removed.SessionID).Removed, true)
		equal(t, "sessions", len(s.do("list", "").Sessions), 0)
		for _, id := range []string{killed, signalled, removed.SessionID} {
			s.refused("process", args{"action": "log", "sessionId": id}, "no session")
		}
		awaitEndOf(t, asJSON(t, removed.PID))
	})
}

func TestAgentsSeeOnlyTheirOwnSessionsAndEvents(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		owner, gate := s.as("one"), s.newGate()
		id := owner.background(gate.wait + "; echo done")
		for _, other := range []*server{s, s.as("two")} {
			for _, action := range []string{"poll", "log", "write", "send-keys", "submit", "paste", "kill", "clear", "remove", "screen", "resize"} {
				other.refused("process", args{"action": action, "sessionId": id}, "no session")
			}
		}
		gate.open()
		s.nextEvent()
		for _, other := range []*server{s, s.as("two")} {
			lacks(t, other.do("list", "").Text+other.do("poll", "").Text, id)
		}
		equal(t, "the owner's events", riderIDs(owner.exec("true")), []string{id})
		equal(t, "the owner's poll", owner.do("poll", "").Output, "done\n")
	})
}
