package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

const askConfig = `{tools: {exec: {mode: "ask", allowlist: ["echo"]}}}`

// leavesMark is a call that is on no allowlist. See hasRun.
var leavesMark = args{"command": "echo x >> ran"}

func (p *process) hasRun() bool {
	_, err := os.Stat(filepath.Join(p.workdir, "ran"))
	return err == nil
}

// An approver gives its replies in turn: decline, cancel, or a choice to accept with.
type approver struct{ replies, asked chan string }

func newApprover(replies ...string) approver {
	a := approver{make(chan string, len(replies)), make(chan string, 100)}
	for _, reply := range replies {
		a.replies <- reply
	}
	close(a.replies)
	return a
}

func (a approver) answer(question string) (action, choice string) {
	a.asked <- question
	if choice = <-a.replies; choice == "decline" || choice == "cancel" {
		return choice, "once"
	}
	return "accept", choice
}

// questions returns those asked since the last time, which must be count.
func (a approver) questions(t *testing.T, count int) (asked []string) {
	t.Helper()
	for len(a.asked) > 0 {
		asked = append(asked, <-a.asked)
	}
	if len(asked) != count {
		t.Fatalf("want %d questions, got %q", count, asked)
	}
	return asked
}

// withEachAskingClient runs a scenario with both libraries, under each protocol
// that has elicitation.
func withEachAskingClient(t *testing.T, scenario func(*testing.T, connector, string)) {
	t.Parallel()
	for name, client := range map[string]connector{"mcp-go": mcpGo, "go-sdk": goSDK} {
		for _, protocol := range []string{"2025-06-18", handshake, stateless} {
			t.Run(name+"/"+protocol, func(t *testing.T) {
				t.Parallel()
				scenario(t, client, protocol)
			})
		}
	}
}

func TestModesDecideWhatRuns(t *testing.T) {
	t.Run("deny", func(t *testing.T) {
		onEachRoute(t, setup{config: `{tools: {exec: {mode: "deny"}, elevated: {enabled: true, ask: false}}}`}, func(_ *testing.T, s *server) {
			s.refused("exec", args{"command": "true"}, "tools.exec.mode")
			s.refused("exec", args{"command": "true", "elevated": true}, "tools.exec.mode")
		})
	})
	t.Run("allowlist", func(t *testing.T) {
		onEachRoute(t, setup{config: `{tools: {exec: {mode: "allowlist", allowlist: ["echo", "tr a"]}}}`}, func(t *testing.T, s *server) {
			equal(t, "output", s.exec("echo a | tr a b").Output, "b\n")
			for _, call := range []args{leavesMark, {"command": "echo; touch ran"}, {"command": "echo $(touch ran)"}, {"command": "echo", "env": args{"A": "1"}}} {
				s.refused("exec", call, "tools.exec.allowlist")
			}
			equal(t, "it ran", s.hasRun(), false)
		})
	})
}

func TestOnlyAYesRunsACommand(t *testing.T) {
	withEachAskingClient(t, func(t *testing.T, client connector, protocol string) {
		user := newApprover("no", "decline", "cancel", "once", "always", "no", "no")
		s := start(t, setup{config: askConfig, client: client, protocol: protocol, answer: user.answer})
		equal(t, "a listed command", s.exec("echo hi").Output, "hi\n")
		for range 3 {
			s.refused("exec", leavesMark, "did not approve")
		}
		equal(t, "it ran", s.hasRun(), false)
		user.questions(t, 3)

		for range 3 { // once, always, remembered
			s.call("exec", leavesMark)
		}
		user.questions(t, 2)
		ran, err := os.ReadFile(filepath.Join(s.workdir, "ran"))
		check(t, err)
		equal(t, "runs", string(ran), "x\nx\nx\n")

		s.as("other").refused("exec", leavesMark, "did not approve")
		s.refused("exec", args{"command": "ls\n\x1b[2Krm a", "env": args{"A": "1"}, "workdir": "~"}, "did not approve")
		contains(t, user.questions(t, 2)[1], "│ ls\n│ ⟨U+001B⟩[2Krm a\n", "│ A=1", "│ "+s.home+"\n", "this machine")
	})
}

func TestClientThatCannotAskIsRefused(t *testing.T) {
	t.Parallel()
	form := args{"elicitation": args{}}
	for _, c := range []struct {
		protocol     string
		capabilities args
	}{
		{handshake, nil}, {stateless, nil}, {"2025-03-26", form}, {"2024-11-05", form},
		{handshake, args{"elicitation": args{"url": args{}}}},
	} {
		w := dial(t, setup{config: askConfig, protocol: c.protocol}, c.capabilities)
		contains(t, w.call("exec", leavesMark).Text, "cannot ask")
		equal(t, "it ran", w.hasRun(), false)
	}
}

func TestAnswerIsBoundToOneCallAndUsedOnce(t *testing.T) {
	t.Parallel()
	for _, viaNode := range []bool{false, true} {
		w := dial(t, setup{config: askConfig, protocol: stateless, viaNode: viaNode}, args{"elicitation": args{}})
		ticket := func(call args) string {
			var asked struct{ RequestState string }
			check(t, json.Unmarshal(w.ask("tools/call", args{"name": "exec", "arguments": call}).Result, &asked))
			return asked.RequestState
		}
		sayYes := func(ticket string) result {
			return w.resultOf(w.ask("tools/call", args{
				"name": "exec", "arguments": leavesMark, "requestState": ticket,
				"inputResponses": args{"approval": args{"action": "accept", "content": args{"answer": "once"}}},
			}))
		}
		for _, wrong := range []string{"", "made up", ticket(args{"command": "true"})} {
			contains(t, sayYes(wrong).Text, "not to an open question")
		}
		right := ticket(leavesMark)
		equal(t, "it ran early", w.hasRun(), false)
		equal(t, "the right answer", sayYes(right).Status, "completed")
		contains(t, sayYes(right).Text, "not to an open question")
	}
}

func TestCancellingACallWithdrawsItsQuestion(t *testing.T) {
	t.Parallel()
	for _, viaNode := range []bool{false, true} {
		w := dial(t, setup{config: askConfig, viaNode: viaNode}, args{"elicitation": args{}})
		id := w.sendCall("exec", leavesMark)
		question := w.next()
		equal(t, "method", question.Method, "elicitation/create")
		equal(t, "another call meanwhile", w.call("exec", args{"command": "echo hi"}).Output, "hi\n")

		w.notify("notifications/cancelled", args{"requestId": id})
		withdrawn := w.next()
		equal(t, "withdrawal", withdrawn.Method+string(withdrawn.Params), `notifications/cancelled{"requestId":`+string(question.ID)+"}")
		w.sendLine(asJSON(t, args{"jsonrpc": "2.0", "id": question.ID, "result": args{"action": "accept", "content": args{"answer": "once"}}}))
		_, before := w.await(w.sendCall("exec", args{"command": "echo hi"}))
		equal(t, "messages after the late yes", len(before), 0)
		equal(t, "it ran", w.hasRun(), false)
	}
}

func TestBothSidesOfALinkAskInOneCall(t *testing.T) {
	withEachAskingClient(t, func(t *testing.T, client connector, protocol string) {
		const asks = `tools: {exec: {mode: "ask"}}`
		user := newApprover("no", "once", "no", "once", "always", "always")
		with := nodeSetup(t, asks, asks, runNode)
		with.client, with.protocol, with.answer = client, protocol, user.answer
		s, call := start(t, with), merge(args{}, []args{leavesMark, onFar})

		s.refused("exec", call, "did not approve")
		contains(t, user.questions(t, 1)[0], "Target: node far")
		s.refused("exec", call, "did not approve")
		nodes := user.questions(t, 2)[1]
		contains(t, nodes, "Node far asks", "│ echo x >> ran")
		lacks(t, nodes, "this machine")
		equal(t, "it ran", s.hasRun(), false)

		// An always holds only on the side that asked.
		for _, questions := range []int{2, 1, 0} {
			equal(t, "status", s.call("exec", call).Status, "completed")
			user.questions(t, questions)
		}
	})
}
