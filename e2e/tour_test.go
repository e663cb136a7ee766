package e2e

import "testing"

func TestSlowCommandIsBackgroundedAnnouncedAndRead(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		started := s.exec("sleep 5 && echo done", args{"yieldMs": 1000})
		equal(t, "status and name", []string{started.Status, started.Name}, []string{"running", "sleep 5"})

		event := s.nextEvent()
		equal(t, "event", []string{event.Event, event.SessionID, event.Status, event.Tail}, []string{"exit", started.SessionID, "completed", "done\n"})
		equal(t, "poll", s.do("poll", started.SessionID).Output, "done\n")
		equal(t, "second poll", s.do("poll", started.SessionID).Output, "")
		equal(t, "log", s.do("log", started.SessionID).Output, "done\n")
	})
}

func TestBackgroundJobIsAnsweredByWrite(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		id := s.background(`read a; echo "got $a"`)
		s.do("write", id, args{"data": "y\n"})
		equal(t, "output", s.finish(id).Output, "got y\n")
	})
}

func TestTerminalJobIsDrivenByPasteSubmitAndInterrupt(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		id := s.background(`read n; echo "[$n]"; read more`, args{"pty": true})
		s.do("paste", id, args{"text": "bob"})
		equal(t, "output", s.do("submit", id, args{"waitFor": `\]\n`}).Output, "bob\n[bob]\n")

		s.do("send-keys", id, args{"keys": []string{"C-c"}})
		end := s.finish(id)
		equal(t, "end", []any{end.Status, end.ExitSignal, end.ExitCode}, []any{"failed", "SIGINT", (*int)(nil)})
	})
}

func TestWireClientUnderBothProtocols(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{handshake, stateless} {
		equal(t, protocol, dial(t, setup{protocol: protocol}, nil).call("exec", args{"command": "echo hi"}).Text, "completed, exit 0\nhi\n")
	}
}
