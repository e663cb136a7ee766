package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// hasExactly checks the names of a result's fields. Those that depend on timing
// or on the route are passed over.
func hasExactly(t *testing.T, r result, want string) {
	t.Helper()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.Structured)), func(name string) bool {
		return name == "node" || name == "idleMs"
	})
	equal(t, "fields of "+r.Text, strings.Join(names, " "), want)
}

func TestFinishedCommandIsCompleteInBothForms(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		for _, c := range []struct {
			command            string
			timeout            float64
			fields, text, body string
		}{
			{"echo hi", 0, "durationMs exitCode output status", "completed, exit 0", "hi\n"},
			{"true", 0, "durationMs exitCode output status", "completed, exit 0", ""},
			{`printf '\n  a\t \n\n'; exit 3`, 0, "durationMs exitCode output status", "failed, exit 3", "\n  a\t \n\n"},
			{"kill -USR1 $$", 0, "durationMs exitSignal output status", "failed, SIGUSR1", ""},
			{"sleep 300", 0.05, "durationMs exitSignal hint output status timedOut", "failed, SIGTERM, timed out after ", ""},
		} {
			r := s.exec(c.command, args{"timeout": c.timeout})
			hasExactly(t, r, c.fields)
			equal(t, "output", r.Output, c.body)
			if !strings.HasPrefix(r.Text, c.text) || !strings.HasSuffix(r.Text, c.body) {
				t.Errorf("%s: the text is %q", c.command, r.Text)
			}
			contains(t, r.Text, r.Status, r.ExitSignal, r.Hint)
		}
	})
}

func TestSessionIsCompleteInBothForms(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		gate := s.newGate()
		started := s.exec(gate.wait+"; seq 3", args{"background": true, "title": "count"})
		id := started.SessionID
		hasExactly(t, started, "name pid sessionId status stdinWritable tail timeoutInMs")
		contains(t, started.Text, "running", id, "count", fmt.Sprint(started.PID), "times out in")
		if len(id) != 8 || strings.Trim(id, "0123456789abcdef") != "" {
			t.Errorf("the id is %q", id)
		}

		missed := s.do("poll", id, args{"waitFor": "never", "timeout": 100})
		hasExactly(t, missed, "matched name output sessionId status stdinWritable")
		contains(t, missed.Text, "not matched")

		gate.open()
		hasExactly(t, s.finish(id), "durationMs exitCode name output sessionId status")
		page := s.do("log", id, args{"offset": 0, "limit": 2})
		hasExactly(t, page, "durationMs exitCode name nextOffset offset output sessionId status stdinWritable totalLines")
		contains(t, page.Text, "completed, exit 0", "3 lines in all", "from offset 0", "next offset 2", "\n1\n2\n")

		listed := s.do("list", "")
		hasExactly(t, listed, "sessions")
		contains(t, listed.Text, "completed, exit 0", id, "count", fmt.Sprint(started.PID))
		s.do("clear", id)
		equal(t, "empty list", string(s.do("list", "").Structured["sessions"]), "[]")
	})
}

func TestTextOnlyDropsTheStructureAndItsSchema(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{args: []string{"--text-only"}}, nil)
	lacks(t, string(w.ask("tools/list", nil).Result), "outputSchema")
	response := w.ask("tools/call", args{"name": "exec", "arguments": args{"command": "echo hi"}})
	lacks(t, string(response.Result), "structuredContent")
	contains(t, w.resultOf(response).Text, "completed, exit 0", "\nhi\n")
}

func TestLogOnStderrHoldsNothingOfTheUsers(t *testing.T) {
	t.Parallel()
	s := start(t, setup{env: []string{"PLAIN=private-value"}, files: map[string]string{".bash_profile": "echo private-rc; exit"}})
	s.exec("cat; echo private-command; exit 1", args{"stdin": "private-input", "env": args{"A": "private-env"}})
	s.refused("exec", args{"command": "private-command", "workdir": "nowhere"})
	eventually(t, "the broken profile is logged", func() bool { return strings.Contains(s.stderr.String(), "login shell") })
	s.stop()
	lacks(t, s.stderr.String(), "private-")
}
