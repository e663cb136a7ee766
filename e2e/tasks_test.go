package e2e

import (
	"encoding/json"
	"strconv"
	"testing"
)

const tasksExtension = "io.modelcontextprotocol/tasks"

// shortPolls makes a poll of longMs one that is too long.
const shortPolls = `{tools: {exec: {maxPollMs: 50}}}`

type taskState struct {
	ResultType, TaskID, Status string
	TTLMs                      int64
	Result                     json.RawMessage
}

func takesTasks() args { return args{"extensions": args{tasksExtension: args{}}} }

// startGated starts a command that ends once the file "gate" is in HOME.
func (w *wire) startGated() (sessionID string) {
	w.t.Helper()
	return w.call("exec", args{"command": "echo early; until test -e ~/gate; do sleep 0.02; done; echo late", "background": true}).SessionID
}

func (w *wire) pollAsTask(sessionID string, timeout float64) taskState {
	w.t.Helper()
	response, _ := w.await(w.sendCall("process", args{"action": "poll", "sessionId": sessionID, "timeout": timeout}))
	task := unpack[taskState](w.t, response.Result)
	equal(w.t, "new task", []any{task.ResultType, task.Status, task.TTLMs > longMs}, []any{"task", "working", true})
	return task
}

func (w *wire) getTask(id string) taskState {
	w.t.Helper()
	return unpack[taskState](w.t, w.ask("tasks/get", args{"taskId": id}).Result)
}

func (w *wire) endOfTask(id string) (task taskState) {
	w.t.Helper()
	eventually(w.t, "the task ends", func() bool {
		task = w.getTask(id)
		return task.Status != "working"
	})
	return task
}

func hereAndOnANodeWithTasks(t *testing.T, scenario func(*testing.T, *wire)) {
	t.Parallel()
	for _, viaNode := range []bool{false, true} {
		t.Run("node="+strconv.FormatBool(viaNode), func(t *testing.T) {
			t.Parallel()
			scenario(t, dial(t, setup{protocol: stateless, config: shortPolls, viaNode: viaNode}, takesTasks()))
		})
	}
}

func TestLongPollCompletesAsATask(t *testing.T) {
	hereAndOnANodeWithTasks(t, func(t *testing.T, w *wire) {
		contains(t, string(w.ask("server/discover", nil).Result), tasksExtension)
		id := w.startGated()
		task := w.pollAsTask(id, 1e300)
		w.call("exec", args{"command": "sleep 0.2"}) // past maxPollMs
		equal(t, "before the exit", w.getTask(task.TaskID).Status, "working")
		equal(t, "another agent", w.errorCode("tasks/get", merge(byAgent("other"), []args{{"taskId": task.TaskID}})), -32602)

		w.write("gate", "")
		ended := w.endOfTask(task.TaskID)
		poll := w.resultOf(message{Result: ended.Result})
		equal(t, "end", []string{ended.Status, poll.Status, poll.Output}, []string{"completed", "completed", "early\nlate\n"})
		w.ask("tasks/cancel", args{"taskId": task.TaskID})
		equal(t, "after a late cancel", w.getTask(task.TaskID), ended)
		equal(t, "events on the next result", len(w.call("process", args{"action": "list"}).Events), 0)
	})
}

func TestTaskWaitsForAnySession(t *testing.T) {
	hereAndOnANodeWithTasks(t, func(t *testing.T, w *wire) {
		id := w.startGated()
		task := w.pollAsTask("", 2*longMs)
		w.write("gate", "")
		equal(t, "session", w.resultOf(message{Result: w.endOfTask(task.TaskID).Result}).SessionID, id)
	})
}

func TestCancelledTaskLeavesTheCommandAndItsOutput(t *testing.T) {
	hereAndOnANodeWithTasks(t, func(t *testing.T, w *wire) {
		id := w.startGated()
		task := w.pollAsTask(id, 2*longMs)
		equal(t, "cancel", string(w.ask("tasks/cancel", args{"taskId": task.TaskID}).Result), `{"resultType":"complete"}`)
		ended := w.endOfTask(task.TaskID)
		equal(t, "end", []string{ended.Status, string(ended.Result)}, []string{"cancelled", ""})

		next := w.pollAsTask(id, 2*longMs)
		w.write("gate", "")
		equal(t, "output", w.resultOf(message{Result: w.endOfTask(next.TaskID).Result}).Output, "early\nlate\n")
	})
}

func TestOnlyALongPollByAWillingClientIsATask(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		protocol     string
		capabilities args
		timeout      int
	}{
		"short poll":     {stateless, takesTasks(), 50},
		"not declared":   {stateless, nil, longMs},
		"older protocol": {handshake, takesTasks(), longMs},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := dial(t, setup{protocol: c.protocol, config: shortPolls}, c.capabilities)
			equal(t, "status", w.call("process", args{"action": "poll", "sessionId": w.startGated(), "timeout": c.timeout}).Status, "running")
		})
	}
}

func TestTaskMistakesAreRefusedAtOnce(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{protocol: stateless, config: shortPolls}, takesTasks())
	contains(t, w.call("process", args{"action": "poll", "sessionId": "abcdef12", "timeout": longMs}).Text, "no session")
	for _, method := range []string{"tasks/get", "tasks/cancel", "tasks/update"} {
		equal(t, method, w.errorCode(method, args{"taskId": "unknown"}), -32602)
	}
}

func TestHandshakeOffersNeitherTasksNorChannel(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{protocol: stateless}, nil)
	w.setup.protocol = handshake
	hello := w.ask("initialize", args{"protocolVersion": handshake, "capabilities": takesTasks(), "clientInfo": args{"name": "e2e", "version": "1"}})
	contains(t, string(hello.Result), `"capabilities":{"logging":{},"resources":{"subscribe":true},"tools":{}}`, `"instructions":"Run shell`)
}
