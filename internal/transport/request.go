package transport

import (
	"context"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"
)

// AgentKey is the _meta field in which a framework names the calling agent.
const AgentKey = "exec-mcp/agent"

// A Request is a client's request. Only the goroutine that handles it may call
// Yield, AfterReply and ReplyWith.
type Request struct {
	ID json.RawMessage

	method string
	meta   map[string]json.RawMessage
	line   []byte

	yield      func() // nil once used
	afterReply func()
	result     any
}

type requestKey struct{}

// RequestOf returns the request that a handler's context belongs to.
func RequestOf(ctx context.Context) *Request { return ctx.Value(requestKey{}).(*Request) }

// Yield lets the next request begin. A handler calls it before it first waits.
func (r *Request) Yield() {
	if r.yield != nil {
		r.yield()
		r.yield = nil
	}
}

// AfterReply calls f once the response has been written.
func (r *Request) AfterReply(f func()) { r.afterReply = f }

// ReplyWith sends result in place of what the library's handler returns.
func (r *Request) ReplyWith(result any) { r.result = result }

// Meta decodes a field of the request's _meta, and reports whether it could.
func (r *Request) Meta(key string, into any) bool {
	raw := r.meta[key]
	return raw != nil && string(raw) != "null" && json.Unmarshal(raw, into) == nil
}

// Params decodes the request's params.
func (r *Request) Params(into any) error {
	return json.Unmarshal(r.line, &struct {
		Params any `json:"params"`
	}{into})
}

// Agent returns the name of the calling agent, which is empty by default.
func (r *Request) Agent() (name string) {
	if !r.Meta(AgentKey, &name) && string(r.meta[AgentKey]) != "null" {
		return string(r.meta[AgentKey]) // a number tells agents apart as well
	}
	return name
}

// Modern reports whether the request is of the stateless protocol, 2026-07-28 on.
func (r *Request) Modern() bool {
	var version string
	return r.Meta(mcp.MetaKeyProtocolVersion, &version) && mcp.IsModernProtocol(version)
}
