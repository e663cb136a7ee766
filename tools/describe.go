package tools

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
)

// This file is all that a model reads before its first call. Names, descriptions
// and input schemas must fit in 4,000 characters together.

type execArgs struct {
	Command    commandLine       `json:"command" alias:"cmd"`
	Workdir    string            `json:"workdir,omitempty" alias:"cwd"`
	Env        map[string]string `json:"env,omitempty"`
	YieldMs    *heldNumber       `json:"yieldMs,omitempty" doc:"Wait this long, then go to the background"`
	Background bool              `json:"background,omitempty" doc:"Go at once"`
	Timeout    *float64          `json:"timeout,omitempty" alias:"timeoutSeconds"`
	WaitFor    string            `json:"waitFor,omitempty" doc:"Regex: return once the output matches"`
	Stdin      string            `json:"stdin,omitempty" doc:"Text to feed, then EOF"`
	PTY        bool              `json:"pty,omitempty" doc:"Use a terminal: for prompts, REPLs, editors"`
	Cols       int               `json:"cols,omitempty"`
	Rows       int               `json:"rows,omitempty"`
	Title      string            `json:"title,omitempty" doc:"A label for lists"`
	Elevated   bool              `json:"elevated,omitempty" doc:"Leave the sandbox; not sudo"`
	Node       string            `json:"node,omitempty" doc:"Machine to run on"`
	Host       string            `json:"host,omitempty" unlisted:"true"`
	Tool       string            `json:"tool,omitempty" unlisted:"true"`
}

const (
	execDescription = "Run a shell command and return its output, cleaned, and cut if long. No cd or variable carries over. " +
		"If it takes over %s or stops at a prompt, you get a sessionId for the process tool, and are told when it ends. " +
		"Start a job once and never loop on sleep or poll: wait with yieldMs, or waitFor (a server's ready line). " +
		"Stdin stays open only with pty, background, yieldMs or waitFor. Pagers are off, and without pty git skips its editor. " +
		"Leave future work to your scheduler (cron)."
	synchronousDescription = "Run a shell command to its end and return its output, cleaned, and cut if long. " +
		"No cd or variable carries over, and nothing stays running. Leave future work to your scheduler (cron)."
)

func (t *Toolset) execTool() mcp.Tool {
	settings := t.Config.Exec
	description := fmt.Sprintf(execDescription, settings.Yield)
	var unlisted []string
	if !t.Config.Offers("process") {
		description, unlisted = synchronousDescription, []string{"yieldMs", "background", "waitFor", "title"}
	}
	if len(t.Config.Nodes) == 0 {
		unlisted = append(unlisted, "node")
	}

	input := schemaOf(reflect.TypeFor[execArgs]())
	input.Properties.get("timeout").Description = fmt.Sprintf("SECONDS until killed, default %v; 0 for servers and shells", settings.Timeout.Seconds())
	input.Properties.get("node").Enum = slices.Sorted(maps.Keys(t.Config.Nodes))
	input.Properties = slices.DeleteFunc(input.Properties, func(p property) bool { return slices.Contains(unlisted, p.name) })
	return t.tool("exec", "Run a command", description, input)
}

type processArgs struct {
	Action    string   `json:"action"`
	SessionID string   `json:"sessionId,omitempty"`
	Timeout   *float64 `json:"timeout,omitempty" alias:"timeoutMs"`
	WaitFor   string   `json:"waitFor,omitempty" doc:"Regex: return once unread output matches"`

	Text      string   `json:"text,omitempty"`
	Data      string   `json:"data,omitempty"`
	EOF       bool     `json:"eof,omitempty"`
	Literal   string   `json:"literal,omitempty"`
	Hex       []string `json:"hex,omitempty"`
	Keys      []string `json:"keys,omitempty" doc:"tmux names (Enter, Escape, Up, C-c); other tokens are typed"`
	Bracketed *bool    `json:"bracketed,omitempty"`

	Offset  *int   `json:"offset,omitempty" doc:"Line, from 0"`
	Limit   int    `json:"limit,omitempty" doc:"Lines; alone, the last ones"`
	Grep    string `json:"grep,omitempty" doc:"Regex"`
	Context int    `json:"context,omitempty"`

	Signal string `json:"signal,omitempty" doc:"Only send this, e.g. INT"`
	Image  bool   `json:"image,omitempty"`
	Cols   int    `json:"cols,omitempty"`
	Rows   int    `json:"rows,omitempty"`
	Tool   string `json:"tool,omitempty" unlisted:"true"`
}

const processDescription = `Work with a session from exec. A wait ends early at the exit, a prompt or a waitFor match, so wait once and long; never loop.
poll: unread output. Give timeout or waitFor to wait. No sessionId: the next exit of any.
submit (text, then Enter), write (data, eof), paste (text, bracketed), send-keys (literal, hex, keys): give timeout to get the answer in the same call; without it they only send.
log (offset, limit, grep, context): page or search all output.
screen (image), resize (cols, rows): for pty. For a full-screen program every wait returns the screen.
kill (signal): ends the whole tree. list. clear: forget a finished one. remove: kill and forget.`

func (t *Toolset) processTool() mcp.Tool {
	input := schemaOf(reflect.TypeFor[processArgs]())
	input.Properties.get("action").Enum = actionNames()
	input.Properties.get("timeout").Description = fmt.Sprintf("MILLISECONDS to wait, up to %d", t.Config.Exec.MaxPoll.Milliseconds())
	return t.tool("process", "Work with a running command", processDescription, input)
}

// Instructions returns what the server tells a client about itself.
func (t *Toolset) Instructions() string {
	if !t.Config.Offers("process") {
		return "Run shell commands with exec."
	}
	return "Run shell commands with exec; a slow one becomes a session that process reads, types into and stops. " +
		"Start a job once and wait with timeout or waitFor. Its exit is also reported on your next result."
}
