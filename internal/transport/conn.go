// Package transport serves MCP on a pair of streams, one JSON message a line.
//
// The library's own stdio server has a few workers, so a kill would wait behind
// blocked polls. Here every request has its goroutine. Requests begin in the
// order of their arrival: the next is read only once this one has called
// [Request.Yield], or has been handled.
package transport

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/rs/zerolog"
)

const (
	// MaxInFlight bounds the requests being handled at once.
	MaxInFlight = 4096
	// lastAnswers is how long calls may still finish after the input has ended, as
	// when requests are piped in. Clients allow a server 400 ms to go.
	lastAnswers = 150 * time.Millisecond
)

// A Handler answers a method in the library's stead.
type Handler func(ctx context.Context, r *Request) (result any, err error)

// An Error is a Handler's error with a JSON-RPC code.
type Error struct {
	Code    int
	Message string
}

func (e Error) Error() string { return e.Message }

// A Conn is the connection to one client.
type Conn struct {
	// AnswerTimeout is how long the user has to answer a question.
	AnswerTimeout time.Duration

	peer
	log      zerolog.Logger
	out      *writer
	in       *bufio.Reader
	server   *server.MCPServer
	handlers map[string]Handler
	ended    chan error
	handling sync.WaitGroup

	mu       sync.Mutex
	inFlight map[string]context.CancelFunc // by request id
	asked    map[string]chan<- message     // our own requests, by id
}

// New returns a connection that does nothing until Serve.
func New(in io.Reader, out io.Writer, log zerolog.Logger) *Conn {
	c := &Conn{
		log:      log,
		in:       bufio.NewReaderSize(in, readBuffer),
		handlers: map[string]Handler{},
		ended:    make(chan error, 1),
		inFlight: map[string]context.CancelFunc{},
		asked:    map[string]chan<- message{},
	}
	c.out = newWriter(out, c.end)
	return c
}

// Handle sets the handler of a method. Call it before Serve.
func (c *Conn) Handle(method string, handler Handler) { c.handlers[method] = handler }

// Serve returns when ctx or the input ends, or the output breaks.
func (c *Conn) Serve(ctx context.Context, mcpServer *server.MCPServer) error {
	c.server = mcpServer
	go c.readOn(mcpServer.WithContext(ctx, c))
	select {
	case <-ctx.Done():
		return nil
	case err := <-c.ended:
		if !errors.Is(err, io.EOF) {
			return err
		}
	}
	answered := make(chan struct{})
	go func() {
		c.handling.Wait()
		close(answered)
	}()
	select {
	case <-answered:
	case <-time.After(lastAnswers):
	}
	return nil
}

func (c *Conn) end(err error) {
	select {
	case c.ended <- err:
	default:
	}
}

// readOn handles messages until one of them yields the input to a new goroutine.
// Handling a request where it was read saves a hand-over.
func (c *Conn) readOn(ctx context.Context) {
	growStack(0)
	for yielded := false; !yielded; {
		c.out.awaitRoom()
		line, err := readLine(c.in)
		var tooLong *tooLongError
		switch {
		case errors.As(err, &tooLong):
			c.refuse(tooLong.id, mcp.INVALID_REQUEST, err.Error())
		case err != nil:
			c.end(err)
			return
		default:
			yielded = c.dispatch(ctx, line)
		}
	}
}

// growStack gives a new goroutine, while it is idle, the stack that decoding a
// request would else grow in steps.
//
//go:noinline
func growStack(i int) byte {
	var frame [8 << 10]byte
	return frame[i]
}

func (c *Conn) dispatch(ctx context.Context, line []byte) (yielded bool) {
	var m message
	var syntax *json.SyntaxError
	switch err := json.Unmarshal(line, &m); {
	case errors.As(err, &syntax):
		c.refuse(nil, mcp.PARSE_ERROR, "the line is not JSON: "+err.Error())
	case m.Method == "" && m.Result == nil && m.Error == nil:
		c.refuse(m.ID, mcp.INVALID_REQUEST, "each line must be one JSON-RPC message; batches are not supported")
	case m.Method == "":
		c.deliverAnswer(m)
	case m.Method == string(mcp.MethodNotificationCancelled):
		c.cancel(m.Params.RequestID)
	case m.ID == nil:
		c.server.HandleMessage(ctx, line)
	default:
		return c.serve(ctx, &Request{ID: m.ID, method: m.Method, meta: m.Params.Meta, line: line})
	}
	return false
}

func (c *Conn) serve(ctx context.Context, r *Request) (yielded bool) {
	callCtx, cancel := context.WithCancel(context.WithValue(ctx, requestKey{}, r))
	defer cancel()
	if err := c.register(r.ID, cancel); err != nil {
		c.refuse(r.ID, mcp.INVALID_REQUEST, err.Error())
		return false
	}
	defer c.handling.Done()
	r.yield = func() { go c.readOn(ctx) }
	if r.method != string(mcp.MethodServerDiscover) { // a probe that a handshake may follow
		c.modern.Store(r.Modern())
	}

	response := c.respond(callCtx, r)
	// A cancelled call that had its effect all the same is answered: its result
	// may be the only copy of some output.
	if _, failed := response.(mcp.JSONRPCError); response != nil && (!failed || callCtx.Err() == nil) {
		reply := c.out.reserve(response)
		r.Yield() // the end of the input must be noticed even if this write never returns
		<-reply.turn
		c.unregister(r.ID) // before the client can see the answer, and reuse the id
		reply.write()
	} else {
		c.unregister(r.ID)
	}
	if r.afterReply != nil {
		r.afterReply()
	}
	return r.yield == nil
}

func (c *Conn) respond(ctx context.Context, r *Request) (response any) {
	defer func() {
		if failure := recover(); failure != nil {
			c.log.Error().Str("method", r.method).Bytes("stack", debug.Stack()).Msg("panic")
			response = errorResponse(r.ID, mcp.INTERNAL_ERROR, "internal error; the server's log has the details")
		}
	}()
	handler := c.handlers[r.method]
	if handler == nil {
		response = c.server.HandleMessage(ctx, r.line)
		if r.result == nil {
			return response
		}
		return resultResponse{mcp.JSONRPC_VERSION, r.ID, r.result}
	}
	result, err := handler(ctx, r)
	if err != nil {
		coded := Error{Code: mcp.INVALID_PARAMS}
		errors.As(err, &coded)
		return errorResponse(r.ID, coded.Code, err.Error())
	}
	return resultResponse{mcp.JSONRPC_VERSION, r.ID, result}
}

func (c *Conn) register(id json.RawMessage, cancel context.CancelFunc) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case len(c.inFlight) >= MaxInFlight:
		return fmt.Errorf("more than %d calls are in flight: wait for some to end, or cancel them", MaxInFlight)
	case c.inFlight[string(id)] != nil:
		return errors.New("a call with this id is still in flight")
	}
	c.inFlight[string(id)] = cancel
	c.handling.Add(1)
	return nil
}

func (c *Conn) unregister(id json.RawMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.inFlight, string(id))
}

func (c *Conn) cancel(id json.RawMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.inFlight[string(id)]; cancel != nil {
		cancel()
	}
}

func (c *Conn) refuse(id json.RawMessage, code int, why string) {
	c.out.reserve(errorResponse(id, code, why)).write()
}

// Notify sends a notification. It blocks while the client does not read.
func (c *Conn) Notify(method string, params any) { c.NotifyOf(func() {}, method, params) }

// NotifyOf makes a change and sends a notification of it. It precedes any
// response that shows the change, and any request that follows it finds the change made.
func (c *Conn) NotifyOf(change func(), method string, params any) {
	notification := c.out.reserve(outgoing{JSONRPC: mcp.JSONRPC_VERSION, Method: method, Params: params})
	change()
	notification.write()
}
