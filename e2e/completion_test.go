package e2e

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	eventsURI, sessionURIs = "exec://events", "exec://sessions/"
	resourceUpdated        = "notifications/resources/updated"

	// awaitsLine ends, with some output, once it is sent a line.
	awaitsLine = `read line; echo "got $line"`
)

func byAgent(name string) args { return args{"_meta": args{"exec-mcp/agent": name}} }

func unpack[T any](t *testing.T, raw json.RawMessage) (value T) {
	t.Helper()
	if err := json.Unmarshal(raw, &value); err != nil {
		t.Fatalf("%.300q: %v", raw, err)
	}
	return value
}

func (w *wire) startAwaiting(more ...args) (sessionID string) {
	w.t.Helper()
	params := args{"name": "exec", "arguments": args{"command": awaitsLine, "background": true}}
	return w.resultOf(w.ask("tools/call", merge(params, more))).SessionID
}

// release lets awaitsLine end. It reads nothing, so no notification is missed.
func (w *wire) release(sessionID string) {
	w.t.Helper()
	w.sendCall("process", args{"action": "submit", "sessionId": sessionID, "text": "it"})
}

// until returns the next message with a method, and the methods of those before it.
func (w *wire) until(method string) (m message, before []string) {
	w.t.Helper()
	for m = w.next(); m.Method != method; m = w.next() {
		if m.Method != "" {
			before = append(before, m.Method)
		}
	}
	return m, before
}

// A resourceUpdate is tagged, under the stateless protocol, with its listen request.
type resourceUpdate struct {
	URI  string
	Meta struct {
		ListenID int `json:"io.modelcontextprotocol/subscriptionId"`
	} `json:"_meta"`
}

func (w *wire) nextUpdate() resourceUpdate {
	w.t.Helper()
	m, _ := w.until(resourceUpdated)
	return unpack[resourceUpdate](w.t, m.Params)
}

// subscribe does so in the protocol's way, and returns the update to expect.
func (w *wire) subscribe(uri string, more ...args) resourceUpdate {
	w.t.Helper()
	want := resourceUpdate{URI: uri}
	if w.setup.protocol != stateless {
		equal(w.t, "subscribe", string(w.ask("resources/subscribe", merge(args{"uri": uri}, more)).Result), "{}")
		return want
	}
	want.Meta.ListenID = w.send("subscriptions/listen", merge(args{"notifications": args{"resourceSubscriptions": []string{uri}}}, more))
	ack, _ := w.until("notifications/subscriptions/acknowledged")
	equal(w.t, "acknowledgement", unpack[resourceUpdate](w.t, ack.Params).Meta, want.Meta)
	return want
}

func (w *wire) unsubscribe(s resourceUpdate) {
	w.t.Helper()
	if w.setup.protocol == stateless {
		w.notify("notifications/cancelled", args{"requestId": s.Meta.ListenID})
	} else {
		w.ask("resources/unsubscribe", args{"uri": s.URI})
	}
}

func (w *wire) readResource(uri string, more ...args) string {
	w.t.Helper()
	response := w.ask("resources/read", merge(args{"uri": uri}, more))
	if response.Error != nil {
		w.t.Fatalf("reading %s: %s", uri, response.Error.Message)
	}
	return unpack[struct{ Contents []struct{ Text string } }](w.t, response.Result).Contents[0].Text
}

func (w *wire) errorCode(method string, params args) int {
	w.t.Helper()
	response := w.ask(method, params)
	if response.Error == nil {
		w.t.Fatalf("%s %v: want an error, got %s", method, params, response.Result)
	}
	return response.Error.Code
}

// inBothEras runs a scenario with and without a handshake, here and through a node.
func inBothEras(t *testing.T, scenario func(*testing.T, *wire)) {
	t.Parallel()
	for _, with := range []setup{{protocol: handshake}, {protocol: stateless}, {protocol: stateless, viaNode: true}} {
		t.Run(with.protocol+"/node="+strconv.FormatBool(with.viaNode), func(t *testing.T) {
			t.Parallel()
			scenario(t, dial(t, with, nil))
		})
	}
}

func TestResourcesTellOfAnExit(t *testing.T) {
	inBothEras(t, func(t *testing.T, w *wire) {
		contains(t, string(w.ask("resources/list", nil).Result), `"uri":"exec://events"`)
		contains(t, string(w.ask("resources/templates/list", nil).Result), `"uriTemplate":"exec://sessions/{id}"`)
		equal(t, "no events yet", w.readResource(eventsURI), "[]")

		id := w.startAwaiting()
		contains(t, w.readResource(sessionURIs+id), "running")
		want := map[resourceUpdate]bool{w.subscribe(eventsURI): true, w.subscribe(sessionURIs + id): true}
		w.release(id)
		if got := (map[resourceUpdate]bool{w.nextUpdate(): true, w.nextUpdate(): true}); !maps.Equal(got, want) {
			t.Errorf("updates: got %v, want %v", got, want)
		}

		event := unpack[[]fields](t, []byte(w.readResource(eventsURI)))[0]
		equal(t, "event", []string{event.Event, event.SessionID, event.Status, event.Tail}, []string{"exit", id, "completed", "got it\n"})
		contains(t, w.readResource(sessionURIs+id), "completed", "got it\n")
		equal(t, "reading drains nothing", w.call("process", args{"action": "poll", "sessionId": id}).Output, "got it\n")
	})
}

func TestExitStillRidesAfterItsResourcesWereRead(t *testing.T) {
	inBothEras(t, func(t *testing.T, w *wire) {
		id := w.startGated()
		w.subscribe(eventsURI)
		w.write("gate", "")
		w.nextUpdate()
		contains(t, w.readResource(sessionURIs+id), "completed")
		contains(t, w.readResource(eventsURI), id)
		equal(t, "events", len(w.call("exec", args{"command": "true"}).Events), 1)
	})
}

func TestUpdatesGoOnlyWhereTheyAreDue(t *testing.T) {
	inBothEras(t, func(t *testing.T, w *wire) {
		// Exits are announced in order: if two sessions' updates come in a row, the first brought no other.
		expectNoEvent := func(action string, more ...args) {
			t.Helper()
			ids := []string{w.startAwaiting(more...), w.startAwaiting(more...)}
			wants := []resourceUpdate{w.subscribe(sessionURIs+ids[0], more...), w.subscribe(sessionURIs+ids[1], more...)}
			for i, id := range ids {
				w.send("tools/call", merge(args{"name": "process", "arguments": args{"action": action, "sessionId": id}}, more))
				equal(t, "update after "+action, w.nextUpdate(), wants[i])
			}
		}
		events := w.subscribe(eventsURI)
		expectNoEvent("kill")
		expectNoEvent("submit", byAgent("other"))
		equal(t, "events", w.readResource(eventsURI), "[]")
		equal(t, "the other agent's", len(unpack[[]fields](t, []byte(w.readResource(eventsURI, byAgent("other"))))), 2)

		w.unsubscribe(events)
		expectNoEvent("submit")
	})
}

func TestMissingResourceHasItsProtocolsCode(t *testing.T) {
	inBothEras(t, func(t *testing.T, w *wire) {
		notFound := map[string]int{handshake: -32002, stateless: -32602}[w.setup.protocol]
		for _, uri := range []string{"exec://event", sessionURIs + "abcdef12", sessionURIs + w.startAwaiting(byAgent("other"))} {
			equal(t, uri, w.errorCode("resources/read", args{"uri": uri}), notFound)
		}
		if w.setup.protocol == handshake {
			equal(t, "subscribe", w.errorCode("resources/subscribe", args{"uri": "exec://event"}), notFound)
			return
		}
		w.send("subscriptions/listen", args{"notifications": args{"toolsListChanged": true, "resourceSubscriptions": []string{"exec://event", eventsURI}}})
		contains(t, string(w.next().Params), `"notifications":{"resourceSubscriptions":["exec://events"]}`)
	})
}

func TestEachProtocolGetsOnlyWhatItAllows(t *testing.T) {
	t.Parallel()
	for protocol, allows := range map[string]struct{ log, progressText, question, stateless bool }{
		"2024-11-05": {log: true},
		"2025-03-26": {log: true, progressText: true},
		"2025-06-18": {log: true, progressText: true, question: true},
		handshake:    {log: true, progressText: true, question: true},
		stateless:    {progressText: true, stateless: true},
	} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			with := setup{protocol: protocol, config: `{tools: {exec: {mode: "ask", allowlist: ["read", "echo", "sleep"]}}}`}
			w := dial(t, with, args{"elicitation": args{}})

			id := w.startAwaiting()
			w.subscribe(sessionURIs + id)
			w.release(id)
			_, before := w.until(resourceUpdated)
			equal(t, "log message", slices.Contains(before, "notifications/message"), allows.log)
			equal(t, "anything else", len(slices.DeleteFunc(before, func(m string) bool { return m == "notifications/message" })), 0)

			for method, params := range map[string]args{
				"tools/list": nil, "resources/list": nil, "resources/read": {"uri": eventsURI},
				"tools/call": {"name": "process", "arguments": args{"action": "list"}},
			} {
				equal(t, method+" has resultType", unpack[args](t, w.ask(method, params).Result)["resultType"] != nil, allows.stateless)
			}
			foreign := []string{"subscriptions/listen", "server/discover", "tasks/get"}
			if allows.stateless {
				foreign = []string{"resources/subscribe", "resources/unsubscribe"}
			}
			for _, method := range foreign {
				equal(t, method, w.errorCode(method, args{"uri": eventsURI}), -32601)
			}

			slow := w.send("tools/call", args{"name": "exec", "arguments": args{"command": "sleep 60"}, "_meta": args{"progressToken": 1}})
			progress, _ := w.until("notifications/progress")
			equal(t, "progress has text", unpack[args](t, progress.Params)["message"] != nil, allows.progressText)
			w.notify("notifications/cancelled", args{"requestId": slow})

			w.sendCall("exec", args{"command": "date"})
			m := w.next()
			for m.Method == "notifications/progress" {
				m = w.next()
			}
			equal(t, "a request from the server", m.Method != "", allows.question)
		})
	}
}

func TestGoClientsLearnOfAnExitWithoutPolling(t *testing.T) {
	t.Parallel()
	subscribeSDK := func(s *server) {
		check(s.t, s.goSDK.Subscribe(s.t.Context(), &sdk.SubscribeParams{URI: eventsURI}))
	}
	listenMcpGo := func(s *server) {
		s.mcpGo.OnNotification(func(n mcp.JSONRPCNotification) {
			uri, _ := n.Params.AdditionalFields["uri"].(string)
			s.updated <- uri
		})
		stop, err := s.mcpGo.ListenAsync(s.t.Context(), mcp.SubscriptionFilter{ResourceSubscriptions: []string{eventsURI}}, nil)
		check(s.t, err)
		s.t.Cleanup(stop)
		receive(s.t, s.updated, "the acknowledgement")
	}
	// With a handshake both also get the log message, as the tour shows.
	for name, c := range map[string]struct {
		with      setup
		subscribe func(*server)
	}{
		"go-sdk " + handshake: {setup{client: goSDK}, subscribeSDK},
		"go-sdk " + stateless: {setup{client: goSDK, protocol: stateless}, subscribeSDK},
		"mcp-go " + stateless: {setup{protocol: stateless}, listenMcpGo},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, c.with)
			c.subscribe(s)
			id := s.background("echo done")
			equal(t, "updated", receive(t, s.updated, "an update"), eventsURI)
			equal(t, "output", s.do("log", id).Output, "done\n")
		})
	}
}

func TestChannelWakesWithoutCarryingOutput(t *testing.T) {
	t.Parallel()
	with := setup{args: []string{"--channel"}, protocol: stateless}
	w := dial(t, with, nil)
	equal(t, "discovery", w.errorCode("server/discover", nil), -32601)
	w.setup.protocol = handshake // as a client falls back
	hello := w.ask("initialize", args{"protocolVersion": handshake, "capabilities": args{}, "clientInfo": args{"name": "e2e", "version": "1"}})
	contains(t, string(hello.Result), `"experimental":{"claude/channel":{}}`)

	w.call("process", args{"action": "kill", "sessionId": w.startAwaiting()})
	id := w.call("exec", args{"command": "echo $((6*7))x; exit 3", "background": true, "title": "build"}).SessionID
	m, _ := w.until("notifications/claude/channel")
	wake := unpack[struct {
		Content string
		Meta    map[string]string
	}](t, m.Params)
	equal(t, "meta", wake.Meta, map[string]string{"session_id": id, "name": "build", "status": "failed"})
	contains(t, wake.Content, id, "build", "failed")
	lacks(t, wake.Content, "42x")
}
