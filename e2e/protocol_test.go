package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// blockPolls starts a job, and leaves calls waiting for its end.
func (w *wire) blockPolls(count int, more ...args) (id string) {
	w.t.Helper()
	id = w.call("exec", merge(args{"command": "sleep 300", "background": true}, more)).SessionID
	for range count {
		w.sendCall("process", args{"action": "poll", "sessionId": id, "timeout": 300_000})
	}
	return id
}

const patientPolls = `{tools: {exec: {maxPollMs: 300000}}}`

func TestKillIsAnsweredBehindAThousandPolls(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{config: patientPolls}, nil)
	w.sendCall("process", args{"action": "kill", "sessionId": w.blockPolls(1000)})
	for range 1001 {
		equal(t, "status", w.resultOf(w.next()).Status, "killed")
	}
}

func TestCallsInFlightAreLimited(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{config: patientPolls}, nil)
	id := w.blockPolls(4096, args{"stdin": "x"}) // with no prompt to look for, they cost nothing
	lastPoll := w.lastID
	refusal, before := w.await(w.send("ping", nil))
	if refusal.Error == nil || before != nil {
		t.Fatalf("got %s after %d others", asJSON(t, refusal), len(before))
	}
	contains(t, refusal.Error.Message, "4096")

	w.notify("notifications/cancelled", args{"requestId": lastPoll})
	eventually(t, "there is room", func() bool { return w.ask("ping", nil).Error == nil })
	equal(t, "status", w.call("process", args{"action": "log", "sessionId": id}).Status, "running")
}

func TestInputsAreAppliedInTheOrderOfArrival(t *testing.T) {
	t.Parallel()
	for _, with := range []setup{{}, {viaNode: true}} {
		w := dial(t, with, nil)
		id := w.call("exec", args{"command": "cat >got", "background": true}).SessionID
		const inputs = 300
		for i := range inputs {
			line := fmt.Sprint(i + 1)
			w.sendCall("process", merge(args{"sessionId": id}, []args{[]args{
				{"action": "write", "data": line + "\n"},
				{"action": "submit", "text": line, "timeout": 20},
				{"action": "send-keys", "keys": []string{line, "Enter"}},
				{"action": "paste", "text": line + "\n"},
			}[i%4]}))
		}
		w.call("process", args{"action": "write", "sessionId": id, "eof": true})
		w.call("process", args{"action": "poll", "timeout": longMs})
		equal(t, "input", w.call("exec", args{"command": "cat got"}).Output, numberLines(1, inputs))
	}
}

func TestCancelledPollDrainsNothingAndSparesTheJob(t *testing.T) {
	t.Parallel()
	for _, with := range []setup{{}, {protocol: stateless}, {viaNode: true}} {
		w := dial(t, with, nil)
		started := w.sendCall("exec", args{"command": "echo early; echo >printed; sleep 300", "background": true})
		id := w.resultOf(w.next()).SessionID
		w.notify("notifications/cancelled", args{"requestId": started})
		w.call("exec", args{"command": "until [ -e printed ]; do sleep .01; done"})

		poll := w.sendCall("process", args{"action": "poll", "sessionId": id, "timeout": longMs})
		w.notify("notifications/cancelled", args{"requestId": poll})
		response, before := w.await(w.sendCall("process", args{"action": "poll", "sessionId": id, "waitFor": `early\n`}))
		r := w.resultOf(response)
		equal(t, "poll", []any{r.Status, r.Output, len(before)}, []any{"running", "early\n", 0})
		w.stdin.Close()
		for line := range w.lines {
			lacks(t, string(line), fmt.Sprintf(`"id":%d,`, poll))
		}
	}
}

func TestBadMessagesAreRefusedAndTheServerCarriesOn(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{}, nil)
	huge := `"params":{"name":"exec","arguments":{"command":"` + strings.Repeat("x", 16<<20) + `"}}`
	for _, c := range []struct {
		line, id string
		code     int
		want     string
	}{
		{"not json", "null", -32700, "not JSON"},
		{`[{"jsonrpc":"2.0","id":1,"method":"ping"}]`, "null", -32600, "batches"},
		{`{"jsonrpc":"2.0","id":"a","method":7}`, `"a"`, -32600, "JSON-RPC"},
		{`{"jsonrpc":"2.0","id":"b","method":"nonsense"}`, `"b"`, -32601, "nonsense"},
		{`{"jsonrpc":"2.0","id":"c","method":"tools/call","params":{"name":"nonsense"}}`, `"c"`, -32602, "nonsense"},
		{`{"jsonrpc":"2.0","id":77,"method":"tools/call",` + huge + `}`, "77", -32600, "16 MiB"},
	} {
		w.sendLine(c.line)
		m := w.next()
		if m.Error == nil {
			t.Fatalf("%.60s: got %s", c.line, m.Result)
		}
		equal(t, fmt.Sprintf("%.60s", c.line), []any{string(m.ID), m.Error.Code}, []any{c.id, c.code})
		contains(t, m.Error.Message, c.want)
	}

	w.sendLine("\r\n" + `{"jsonrpc":"2.0","id":9,"result":{}}`)
	w.notify("notifications/cancelled", args{"requestId": 12345})
	w.send("tools/call", args{"name": "exec"})
	contains(t, w.resultOf(w.next()).Text, "command is required")
	w.send("tools/call", args{"name": "exec", "arguments": `{"command": "echo hi"}`})
	equal(t, "arguments as JSON text", w.resultOf(w.next()).Output, "hi\n")
}

func TestUnreadInputIsLimited(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	id := s.background("sleep 300")
	write := args{"action": "write", "sessionId": id, "data": strings.Repeat("x", 500_000)}
	for range 16 {
		s.call("process", write)
	}
	s.refused("process", write, "8 MiB")
	equal(t, "status", s.do("kill", id).Status, "killed")
}
