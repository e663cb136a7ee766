// Package control lets a person's terminal reach that user's running servers,
// over Unix sockets in a folder that only they can enter.
//
// Both sides write JSON values. A client opens with a [request]; what follows
// depends on its Op.
package control

import (
	"encoding/json"
	"net"

	"exec-mcp/ptyio"
	"exec-mcp/sessions"
)

// The operations.
const (
	// opList is answered with Sessions.
	opList = "list"
	// opResume is answered with an empty reply.
	opResume = "resume"
	// opDrain is answered at once, and again with the Sessions still running once
	// there are none or the client sends opReport. Unless the client then sends
	// opCommit, the server resumes when the connection closes.
	opDrain, opReport, opCommit = "drain", "report", "commit"
	// opAttach is answered with the session and its Size, then with Output until
	// a last reply holds the ended session. Meanwhile the client sends opType.
	opAttach, opType = "attach", "type"
)

type request struct {
	Op        string   `json:"op"`
	SessionID string   `json:"sessionId,omitempty"`
	Caller    int      `json:"caller,omitempty"` // the pid of a drain
	Data      []byte   `json:"data,omitempty"`
	Keys      []string `json:"keys,omitempty"`
}

type reply struct {
	Error    string      `json:"error,omitempty"`
	Sessions []Session   `json:"sessions,omitempty"`
	Size     *ptyio.Size `json:"size,omitempty"` // nil on pipes
	Output   []byte      `json:"output,omitempty"`
}

// A Session is one of some server's.
type Session struct {
	sessions.Info
	Agent    string `json:"agent,omitempty"`
	Server   int    `json:"server"` // its pid
	Draining bool   `json:"draining,omitempty"`
}

// A wire is either end of a connection.
type wire struct {
	net.Conn
	*json.Encoder
	*json.Decoder
}

func newWire(conn net.Conn) wire { return wire{conn, json.NewEncoder(conn), json.NewDecoder(conn)} }
