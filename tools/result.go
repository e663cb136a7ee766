package tools

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"exec-mcp/internal/secret"
	"exec-mcp/internal/term"
	"exec-mcp/sessions"
)

// A Result is the structured result of either tool. Its text is written from
// these fields alone, so the two forms cannot disagree.
type Result struct {
	sessions.Info
	TimeoutInMs int64 `json:"timeoutInMs,omitempty"`
	Matched     *bool `json:"matched,omitempty"`
	Removed     bool  `json:"removed,omitempty"`

	Output *string `json:"output,omitempty"`
	Tail   *string `json:"tail,omitempty"`

	Screen      bool         `json:"screen,omitempty"`
	Cursor      *term.Cursor `json:"cursor,omitempty"`
	Highlighted []int        `json:"highlighted,omitempty"`

	TotalLines   *int `json:"totalLines,omitempty"`
	Offset       *int `json:"offset,omitempty"`
	NextOffset   int  `json:"nextOffset,omitempty"`
	OmittedLines int  `json:"omittedLines,omitempty"`
	DroppedLines int  `json:"droppedLines,omitempty"`
	Matches      *int `json:"matches,omitempty"`

	Sessions   []sessions.Info  `json:"sessions,omitzero"`
	Events     []sessions.Event `json:"events,omitempty"`
	MoreEvents int              `json:"moreEvents,omitempty"`
	Hint       string           `json:"hint,omitempty"`

	image string // a PNG in base64
}

// resultFor begins the result of a call about a session.
func resultFor(s *sessions.Session, state sessions.State) *Result {
	return &Result{Info: sessions.Info{SessionID: s.ID, Name: s.Name(), Node: s.Node, State: state}}
}

func (r *Result) hint(format string, args ...any) {
	r.Hint = strings.TrimSpace(r.Hint + " " + fmt.Sprintf(format, args...))
}

func (r *Result) setScreen(screen term.Screen) {
	r.Output, r.Screen, r.Cursor, r.Highlighted = &screen.Text, true, &screen.Cursor, screen.Highlighted
}

func (r *Result) setImage(png []byte) { r.image = base64.StdEncoding.EncodeToString(png) }

// body returns the command's text that the result holds.
func (r *Result) body() string {
	switch {
	case r.Output != nil:
		return *r.Output
	case r.Tail != nil:
		return *r.Tail
	}
	return ""
}

func (r *Result) encode(textOnly bool) *mcp.CallToolResult {
	if strings.Contains(r.body(), secret.LabelPrefix) && !strings.Contains(r.Hint, maskHint) {
		r.hint(maskHint)
	}
	result := mcp.NewToolResultText(r.text())
	if r.image != "" {
		result.Content = append(result.Content, mcp.NewImageContent(r.image, "image/png"))
	}
	if !textOnly {
		result.StructuredContent = r
	}
	return result
}

const maskHint = "[masked:NAME] hides a secret: use $NAME in commands, and never write the label into a file."

// text is a status line, any hint and events, then the output as it is.
func (r *Result) text() string {
	var lines []string
	if status := r.statusLine(); status != "" {
		lines = append(lines, status)
	}
	for _, info := range r.Sessions {
		lines = append(lines, strings.Join(describe(info), ", "))
	}
	if r.Hint != "" {
		lines = append(lines, "hint: "+r.Hint)
	}
	for _, e := range r.Events {
		parts := describe(sessions.Info{SessionID: e.SessionID, Name: e.Name, Node: e.Node, State: e.State})
		lines = append(lines, fmt.Sprintf("event: %s, tail %q", strings.Join(parts, ", "), e.Tail))
	}
	if r.MoreEvents > 0 {
		lines = append(lines, fmt.Sprintf("event: %d more will follow", r.MoreEvents))
	}
	if body := r.body(); body != "" {
		lines = append(lines, body)
	}
	return strings.Join(lines, "\n")
}

// phrases collects the parts of a status line.
type phrases []string

func (p *phrases) add(when bool, format string, args ...any) {
	if when {
		*p = append(*p, fmt.Sprintf(format, args...))
	}
}

func describe(info sessions.Info) (p phrases) {
	p.add(info.Status != "", "%s", info.Summary())
	p.add(info.SessionID != "", "session %s %q", info.SessionID, info.Name)
	p.add(info.Node != "", "on %s", info.Node)
	p.add(info.PID != 0, "pid %d", info.PID)
	p.add(info.RuntimeMs != 0 && info.Live(), "for %s", sessions.Span(info.RuntimeMs))
	if info.Status == sessions.Running && info.StdinWritable != nil {
		p.add(!*info.StdinWritable, "no stdin")
	}
	p.add(info.IdleMs >= 1000, "idle %s", sessions.Span(info.IdleMs))
	p.add(info.WaitingForInput, "may be waiting for input")
	p.add(info.AtPrompt && !info.SecretPrompt, "at a prompt")
	p.add(info.SecretPrompt, "at a secret prompt")
	return p
}

func (r *Result) statusLine() string {
	p := describe(r.Info)
	p.add(r.TimeoutInMs != 0, "times out in %s", sessions.Span(r.TimeoutInMs))
	p.add(r.Removed, "removed")
	if r.Matched != nil {
		p.add(*r.Matched, "matched")
		p.add(!*r.Matched, "not matched")
	}
	if r.Cursor != nil {
		p.add(true, "screen with cursor at row %d col %d", r.Cursor.Row, r.Cursor.Col)
	}
	p.add(r.Highlighted != nil, "highlighted rows %v", r.Highlighted)
	for _, count := range []struct {
		format string
		value  *int
	}{{"%d matches", r.Matches}, {"%d lines in all", r.TotalLines}, {"from offset %d", r.Offset}} {
		if count.value != nil {
			p.add(true, count.format, *count.value)
		}
	}
	p.add(r.NextOffset != 0, "next offset %d", r.NextOffset)
	p.add(r.OmittedLines != 0, "%d omitted", r.OmittedLines)
	p.add(r.DroppedLines != 0, "%d dropped", r.DroppedLines)
	p.add(r.Sessions != nil, "%d sessions", len(r.Sessions))
	return strings.Join(p, ", ")
}
