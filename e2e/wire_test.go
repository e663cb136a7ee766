package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"strconv"
	"testing"
)

// A wire is a client with no library, for what libraries hide: the order of
// messages, their exact form, and mistakes.
type wire struct {
	*process
	lines        chan []byte // closed at the end of the server's output
	lastID       int
	capabilities args
}

// A message is any JSON-RPC message.
type message struct {
	ID             json.RawMessage
	Method         string
	Params, Result json.RawMessage
	Error          *struct {
		Code    int
		Message string
	}
}

// dial launches a server and, unless the protocol is stateless, shakes hands.
// The server's output is read only as the test asks for it.
func dial(t *testing.T, with setup, capabilities args) *wire {
	t.Helper()
	w := &wire{process: launch(t, with), lines: make(chan []byte), capabilities: merge(args{}, []args{capabilities})}
	go func() {
		defer close(w.lines)
		for in := bufio.NewReader(w.stdout); ; {
			line, err := in.ReadBytes('\n')
			if err != nil {
				return
			}
			select {
			case w.lines <- line:
			case <-t.Context().Done():
			}
		}
	}()
	if with.protocol != stateless {
		w.ask("initialize", args{
			"protocolVersion": cmp.Or(with.protocol, handshake), "capabilities": w.capabilities, "clientInfo": args{"name": "e2e", "version": "1"},
		})
		w.notify("notifications/initialized", args{})
	}
	return w
}

func (w *wire) sendLine(line string) {
	w.t.Helper()
	_, err := io.WriteString(w.stdin, line+"\n")
	check(w.t, err)
}

func (w *wire) notify(method string, params args) {
	w.t.Helper()
	w.sendLine(asJSON(w.t, args{"jsonrpc": "2.0", "method": method, "params": params}))
}

// send sends a request, with the stateless protocol's _meta if that is in use.
func (w *wire) send(method string, params args) (id int) {
	w.t.Helper()
	params = merge(args{}, []args{params})
	if w.setup.protocol == stateless {
		given, _ := params["_meta"].(args)
		params["_meta"] = merge(args{
			"io.modelcontextprotocol/protocolVersion": stateless, "io.modelcontextprotocol/clientCapabilities": w.capabilities,
		}, []args{given})
	}
	w.lastID++
	w.sendLine(asJSON(w.t, args{"jsonrpc": "2.0", "id": w.lastID, "method": method, "params": params}))
	return w.lastID
}

func (w *wire) sendCall(tool string, arguments args) (id int) {
	w.t.Helper()
	return w.send("tools/call", args{"name": tool, "arguments": arguments})
}

// next returns the server's next message.
func (w *wire) next() (m message) {
	w.t.Helper()
	line := receive(w.t, w.lines, "a message")
	if err := json.Unmarshal(line, &m); err != nil {
		w.t.Fatalf("the server wrote %.300q: %v", line, err)
	}
	return m
}

// await returns the response to a request, and the messages that came before it.
func (w *wire) await(id int) (response message, before []message) {
	w.t.Helper()
	for {
		m := w.next()
		if m.Method == "" && string(m.ID) == strconv.Itoa(id) {
			return m, before
		}
		before = append(before, m)
	}
}

// ask returns the response to a new request, passing over other messages.
func (w *wire) ask(method string, params args) message {
	w.t.Helper()
	response, _ := w.await(w.send(method, params))
	return response
}

// call makes a tool call, which may give an error result.
func (w *wire) call(tool string, arguments args) result {
	w.t.Helper()
	return w.resultOf(w.ask("tools/call", args{"name": tool, "arguments": arguments}))
}

func (w *wire) resultOf(response message) result {
	w.t.Helper()
	if response.Error != nil {
		w.t.Fatalf("the call failed: %s", response.Error.Message)
	}
	r, err := parseResult(response.Result)
	check(w.t, err)
	return r
}
