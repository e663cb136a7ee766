package e2e

import (
	"strings"
	"testing"
)

func TestArgumentsAreReadAsModelsSendThem(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		for _, c := range []struct {
			given args
			want  string
		}{
			{args{"command": "test -t 0 && echo tty", "pty": "true", "yieldMs": "30000", "workdir": "", "env": nil}, "tty\n"},
			{args{"command": "test -t 0 || echo pipe", "pty": "false", "background": "false", "stdin": nil, "node": ""}, "pipe\n"},
			{args{"command": "stty size", "pty": true, "cols": 0, "rows": 0}, "40 120\n"},
			{args{"command": "stty size", "pty": true, "cols": "1000", "rows": 7.0}, "7 1000\n"},
			{args{"command": `echo "$A $B $C"`, "env": `{"A": "x y", "B": 2, "C": true}`}, "x y 2 true\n"},
			{args{"cmd": "pwd", "cwd": "/", "timeoutSeconds": 60, "tool": "exec"}, "/\n"},
			{args{"command": "cat", "stdin": args{"a": 1}}, `{"a":1}`},
		} {
			equal(t, asJSON(t, c.given), s.call("exec", c.given).Output, c.want)
		}

		id := s.background("cat")
		s.do("write", id, args{"text": "a", "tool": "process", "eof": "false", "keys": []string{}})
		s.do("paste", id, args{"data": "b", "offset": 3, "signal": "KILL", "grep": "(", "cols": 5000})
		s.do("send-keys", id, args{"keys": `["c", "Enter"]`, "literal": nil, "hex": ""})
		equal(t, "output", s.do("poll", id, args{"waitFor": `c\n`, "timeoutMs": "30000"}).Output, "abc\n")
		equal(t, "log", s.do("log", id, args{"limit": 0, "offset": "", "waitFor": "("}).Output, "abc\n")
	})
}

func TestBadExecArgumentsAreNamedAndNothingRuns(t *testing.T) {
	onEachRoute(t, setup{files: map[string]string{"file": ""}}, func(t *testing.T, s *server) {
		for _, c := range []struct {
			given args
			want  string
		}{
			{args{"command": nil}, "command is required"},
			{args{"command": " \n"}, "command is required"},
			{args{"command": []string{"touch", "ran"}}, "command must be a string"},
			{args{"command": "touch ran #" + strings.Repeat("x", 1<<20)}, "1 MiB"},
			{args{"command": "touch ran\x00"}, "NUL"},
			{args{"cmd": "touch other"}, "give only one"},
			{args{"yield_ms": 5}, `"yield_ms": did you mean "yieldMs"`},
			{args{"backround": true}, `did you mean "background"`},
			{args{"pty": "maybe"}, "pty must be true or false"},
			{args{"timeout": -1}, "timeout must be a number, 0 or more"},
			{args{"timeout": "5s"}, "timeout must be a number"},
			{args{"pty": true, "cols": 1.5}, "cols must be a whole number"},
			{args{"pty": true, "rows": 1001}, "limited to 1000"},
			{args{"env": "A=1"}, "env must be an object"},
			{args{"env": args{"A=B": "1"}}, `env entry "A=B"`},
			{args{"waitFor": "a("}, "waitFor is not an RE2 pattern"},
			{args{"workdir": "nowhere"}, `nowhere" does not exist`},
			{args{"workdir": "~/file"}, "not a folder"},
			{args{"elevated": true}, "tools.elevated.enabled"},
		} {
			s.refused("exec", merge(args{"command": "touch ran"}, []args{c.given}), c.want)
		}
		equal(t, "files made", s.exec("ls").Output, "")
	})
}

func TestBadProcessArgumentsAreNamedAndNothingIsSent(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		id := s.background("cat")
		for _, c := range []struct {
			given args
			want  string
		}{
			{args{}, "action is required"},
			{args{"action": "sendkeys"}, `did you mean "send-keys"`},
			{args{"action": "write", "data": "x", "session_id": id}, `did you mean "sessionId"`},
			{args{"action": "log", "sessionId": nil}, "needs a sessionId"},
			{args{"action": "poll", "sessionId": "0badf00d"}, `no session "0badf00d"`},
			{args{"action": "poll", "sessionId": nil, "waitFor": "x"}, "waitFor needs a sessionId"},
			{args{"action": "poll", "data": "x"}, "use action write"},
			{args{"action": "write", "data": "x", "keys": []string{"Enter"}}, "use action send-keys"},
			{args{"action": "submit", "text": "x", "eof": true}, "does not send eof"},
			{args{"action": "send-keys", "keys": []string{"x"}, "text": "y"}, "does not send text"},
			{args{"action": "write", "data": "x", "text": "y"}, "give only one"},
			{args{"action": "write", "data": "x", "waitFor": "("}, "RE2"},
			{args{"action": "write"}, "write needs data"},
			{args{"action": "paste"}, "paste needs text"},
			{args{"action": "send-keys"}, "needs keys"},
			{args{"action": "send-keys", "literal": "x", "hex": []string{"zz"}}, "zz"},
			{args{"action": "send-keys", "keys": []string{"x", "C-Nonsense"}}, "C-Nonsense"},
			{args{"action": "send-keys", "keys": []string{"x", "Up"}}, "pty"},
			{args{"action": "log", "grep": "["}, "grep is not an RE2 pattern"},
			{args{"action": "log", "offset": -1}, "offset must be"},
			{args{"action": "kill", "signal": "NOPE"}, "unknown signal"},
			{args{"action": "clear"}, "still running"},
			{args{"action": "screen"}, "pty: true"},
			{args{"action": "resize"}, "needs cols"},
			{args{"action": "resize", "cols": 80}, "pty: true"},
			{args{"action": "resize", "cols": 1001}, "limited to 1000"},
		} {
			s.refused("process", merge(args{"sessionId": id}, []args{c.given}), c.want)
		}
		s.do("write", id, args{"eof": true})
		end := s.finish(id)
		equal(t, "end", []string{end.Status, end.Output}, []string{"completed", ""})
		s.refused("process", args{"action": "write", "sessionId": id, "data": "x"}, "has ended")
		s.refused("process", args{"action": "kill", "sessionId": id, "signal": "INT"}, "has ended")
	})
}

func TestValuesThatDoNotMatterAreNotErrors(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		held := s.exec("sleep 30", args{"yieldMs": -5})
		equal(t, "with yieldMs held to its least", held.Status, "running")
		equal(t, "poll", s.do("poll", held.SessionID, args{"offset": -1, "cols": "wide", "image": 3}).Status, "running")
		s.refused("process", args{"action": "poll", "sessionId": held.SessionID, "eof": "maybe"}, "eof must be")
	})
}
