package e2e

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"strconv"
	"testing"
)

var stressSeed = flag.Uint64("stress.seed", 1, "the seed of the stress test")

const stressCalls, stressCallers = 1000, 16

// A stress makes calls at random, and holds what comes back to the rules.
type stress struct {
	*wire
	random   *rand.Rand
	pending  map[int]*stressCall
	awaited  int // the pending calls that were not cancelled
	ids      []string
	sessions map[string]*stressSession
}

type stressCall struct {
	arguments args
	cancelled bool
}

type stressSession struct {
	announces bool // its exit was left to it, and not returned by exec
	stopped   bool // kill or remove was sent, and may have come first
	events    int
	status    string // the first ending seen
}

func TestStress(t *testing.T) {
	t.Parallel()
	s := &stress{
		wire:    dial(t, setup{config: `{tools: {exec: {notifyOnExitEmptySuccess: true, killGraceMs: 100}}}`}, nil),
		random:  rand.New(rand.NewPCG(*stressSeed, 0)),
		pending: map[int]*stressCall{}, sessions: map[string]*stressSession{},
	}
	for range stressCalls {
		s.makeCall()
		for s.awaited >= stressCallers {
			s.take(s.next())
		}
	}
	for s.awaited > 0 {
		s.take(s.next())
	}
	s.awaitRest() // every command ends by itself or times out
	s.awaited++
	s.pending[s.sendCall("process", args{"action": "list"})] = &stressCall{}
	for s.awaited > 0 || s.owesEvent() {
		s.take(s.next())
	}
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (s *stress) makeCall() {
	tool, arguments := "process", s.processArguments()
	if len(s.ids) == 0 || s.random.IntN(4) == 0 {
		tool, arguments = "exec", s.execArguments()
	} else if action := arguments["action"]; action == "kill" && arguments["signal"] == nil || action == "remove" {
		s.sessions[arguments["sessionId"].(string)].stopped = true
	}
	id := s.sendCall(tool, arguments)
	s.pending[id] = &stressCall{arguments: arguments}
	s.awaited++
	if victim := id - s.random.IntN(stressCallers); s.random.IntN(5) == 0 && s.pending[victim] != nil && !s.pending[victim].cancelled {
		s.pending[victim].cancelled = true
		s.awaited--
		s.notify("notifications/cancelled", args{"requestId": victim})
	}
}

func (s *stress) execArguments() args {
	return merge(args{
		"command": oneOf(s.random, "true", "echo hi; exit 3", "sleep .02", "seq 20000", "cat", "sleep 90", "sleep .2 & echo left",
			"trap '' TERM; sleep 90", "(setsid sleep .5 &); sleep 90"),
		"pty": s.random.IntN(3) == 0, "timeout": oneOf(s.random, 0.02, 1),
	}, []args{oneOf(s.random, args{}, args{"background": true}, args{"background": true}, args{"yieldMs": 20}, args{"waitFor": "hi", "yieldMs": 50})})
}

func (s *stress) processArguments() args {
	if len(s.ids) == 0 {
		return nil
	}
	return merge(args{"sessionId": oneOf(s.random, s.ids[max(len(s.ids)-8, 0):]...)}, []args{oneOf(s.random,
		args{"action": "list"}, args{"action": "log"}, args{"action": "screen"}, args{"action": "resize", "cols": 50},
		args{"action": "poll", "timeout": 100}, args{"action": "poll", "timeout": 50, "sessionId": ""},
		args{"action": "write", "data": "x\n", "eof": true}, args{"action": "submit", "text": "y", "timeout": 20},
		args{"action": "send-keys", "keys": []string{"C-c"}}, args{"action": "paste", "text": "z"},
		args{"action": "kill"}, args{"action": "kill", "signal": "INT"}, args{"action": "clear"}, args{"action": "remove"},
	)})
}

func (s *stress) take(m message) {
	if m.Method == "notifications/message" {
		var params struct{ Data fields }
		check(s.t, json.Unmarshal(m.Params, &params))
		s.takeEvent(params.Data)
		return
	}
	id, _ := strconv.Atoi(string(m.ID))
	call := s.pending[id]
	if call == nil {
		s.t.Fatalf("a second answer, or one to nothing: %s %s", m.ID, m.Method)
	}
	delete(s.pending, id)
	if !call.cancelled {
		s.awaited--
	}
	switch r := s.resultOf(m); {
	case call.arguments["command"] == nil:
		if !r.Removed { // which says killed ahead of the end
			s.takeStatus(r.fields)
		}
	case r.IsError:
		s.t.Errorf("exec %v: %s", call.arguments, r.Text)
	case r.SessionID != "":
		s.ids = append(s.ids, r.SessionID)
		s.sessions[r.SessionID] = &stressSession{announces: r.Status == "running"}
		s.takeStatus(r.fields)
	}
}

func (s *stress) takeEvent(event fields) {
	session := s.sessions[event.SessionID]
	if session == nil {
		s.t.Fatalf("an event ahead of the result that names its session: %+v", event)
	}
	if session.events++; session.events > 1 || !session.announces || event.Status == "killed" {
		s.t.Errorf("an event that is not due: %+v for %+v", event, session)
	}
	s.takeStatus(event)
}

// takeStatus holds all reports of an exit to the same status.
func (s *stress) takeStatus(f fields) {
	session := s.sessions[f.SessionID]
	if session == nil || f.Status == "running" || f.Status == "" {
		return
	}
	if session.status != "" && session.status != f.Status || f.Status == "killed" && !session.stopped || f.Reason != "" {
		s.t.Errorf("%+v reported for %+v", f, session)
	}
	session.status = f.Status
}

func (s *stress) owesEvent() bool {
	for _, session := range s.sessions {
		if session.announces && !session.stopped && session.events == 0 {
			return true
		}
	}
	return false
}
