package e2e

import (
	"encoding/json"
	"fmt"
	"testing"
)

func riderIDs(r result) (ids []string) {
	for _, event := range r.Events {
		ids = append(ids, event.SessionID)
	}
	return ids
}

type pushedLog struct {
	Level, Logger string
	Data          fields
}

func (w *wire) asPushedLog(m message) (pushed pushedLog) {
	w.t.Helper()
	equal(w.t, "method", m.Method, "notifications/message")
	check(w.t, json.Unmarshal(m.Params, &pushed))
	return pushed
}

func TestEventRidesOnceOnTheNextSuccessfulResult(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		id := s.background("seq 1000; exit 2", args{"title": "job"})
		pushed, all := s.nextEvent(), numberLines(1, 1000)
		equal(t, "event", []any{pushed.Event, pushed.SessionID, pushed.Name, pushed.Status, pushed.ExitCode, pushed.Tail},
			[]any{"exit", id, "job", "failed", new(2), all[len(all)-400:]})

		s.refused("process", args{"action": "nonsense"})
		r := s.exec("echo hi")
		equal(t, "riders", r.Events, []fields{pushed})
		contains(t, r.Text, "failed, exit 2", id, "job", "1000", "\nhi\n")
		equal(t, "riders again", riderIDs(s.exec("true")), nil)
	})
}

func TestExitThatWasSeenDoesNotRide(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		for _, action := range []string{"poll", "log", "list", "kill", "clear", "remove"} {
			id := s.background("echo x")
			s.nextEvent()
			equal(t, "riders on "+action, riderIDs(s.do(action, id)), nil)
			equal(t, "riders after "+action, riderIDs(s.exec("true")), nil)
		}
	})
}

func TestWhichExitsMakeAnEvent(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		s.exec("echo foreground; exit 1")
		s.finish(s.background("true"))
		for _, action := range []string{"kill", "remove"} {
			s.do(action, s.exec("echo ready; sleep 300", args{"waitFor": "ready"}).SessionID)
		}
		id := s.background("false")
		equal(t, "the first event", s.nextEvent().SessionID, id)
		s.background("sleep 300", args{"timeout": 0.05})
		equal(t, "timed out", s.nextEvent().TimedOut, true)
	})
}

func TestNotifySettings(t *testing.T) {
	t.Parallel()
	s := start(t, setup{config: `{tools: {exec: {notifyOnExitEmptySuccess: true}}}`})
	id := s.background("true")
	equal(t, "silent success", s.nextEvent().SessionID, id)

	s = start(t, setup{config: `{tools: {exec: {notifyOnExit: false}}}`})
	awaitEndOf(t, fmt.Sprint(s.exec("echo x; false", args{"background": true}).PID))
	equal(t, "riders", riderIDs(s.exec("true")), nil)
	equal(t, "poll", s.do("poll", "", args{"timeout": longMs}).Output, "x\n")
	equal(t, "pushed", len(s.events), 0)
}

func TestBurstLosesNoEventAndNoneOvertakesItsResult(t *testing.T) {
	t.Parallel()
	const jobs = 200
	for _, with := range []setup{{}, {viaNode: true}} {
		w := dial(t, with, nil)
		for range jobs {
			w.sendCall("exec", args{"command": "echo x", "background": true})
		}
		named, pushed, rode := map[string]bool{}, map[string]int{}, map[string]int{}
		note := func(r result) {
			for _, id := range riderIDs(r) {
				rode[id]++
				equal(t, id+" was named before it rode", named[id], true)
			}
		}
		for range 2 * jobs {
			if m := w.next(); m.Method == "" {
				r := w.resultOf(m)
				note(r)
				named[r.SessionID] = true
			} else {
				id := w.asPushedLog(m).Data.SessionID
				pushed[id]++
				equal(t, id+" was named before it was pushed", named[id], true)
			}
		}
		for more := true; more; {
			r := w.call("exec", args{"command": "true"})
			note(r)
			more = r.MoreEvents > 0
		}
		for id := range named {
			equal(t, "pushes and rides of "+id, []int{pushed[id], rode[id]}, []int{1, 1})
		}
		equal(t, "sessions", len(named), jobs)
	}
}

func TestTenEventsRideAndTheRestAreCounted(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	gate := s.newGate()
	for range 13 {
		s.background(gate.wait + "; echo x")
	}
	gate.open()
	var ids []string
	for range 13 {
		ids = append(ids, s.nextEvent().SessionID)
	}
	first, second := s.exec("true"), s.exec("true")
	equal(t, "first", []any{riderIDs(first), first.MoreEvents}, []any{ids[:10], 3})
	contains(t, first.Text, append(ids[:10:10], "3 more")...)
	equal(t, "second", []any{riderIDs(second), second.MoreEvents}, []any{ids[10:], 0})
}

func TestPushedEventsFollowTheLogLevel(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{}, nil)
	for command, level := range map[string]string{"echo x": "info", "false": "error"} {
		w.call("exec", args{"command": command, "background": true})
		pushed := w.asPushedLog(w.next())
		equal(t, command, []string{pushed.Logger, pushed.Level}, []string{"exec", level})
	}

	w.ask("logging/setLevel", args{"level": "error"})
	quiet := w.call("exec", args{"command": "echo x", "background": true}).SessionID
	w.awaitRider(quiet)
	loud := w.call("exec", args{"command": "false", "background": true}).SessionID
	equal(t, "the next push", w.asPushedLog(w.next()).Data.SessionID, loud)
}

func TestStatelessClientGetsRidersAndNoPush(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{protocol: stateless}, nil)
	w.awaitRider(w.call("exec", args{"command": "false", "background": true}).SessionID)
	w.stdin.Close()
	for line := range w.lines {
		t.Errorf("pushed: %s", line)
	}
}

// awaitRider makes calls until one carries a session's event. Nothing may be pushed.
func (w *wire) awaitRider(id string) {
	w.t.Helper()
	eventually(w.t, "the event rides", func() bool {
		response, pushed := w.await(w.sendCall("exec", args{"command": "true"}))
		equal(w.t, "pushed", pushed, nil)
		ids := riderIDs(w.resultOf(response))
		return len(ids) == 1 && ids[0] == id
	})
}
