package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// serverName is what every client calls this server.
const serverName = "exec-mcp"

// A client has either a file that we edit, or commands of its own.
type client struct {
	// textOnly is for clients that would show the model output as escaped JSON.
	textOnly bool

	folder func() (string, error)
	file   string // within folder
	typed  bool   // its entries must name their transport

	add  func(argv []string) []string
	undo string // a line to paste
}

func clients() map[string]client {
	return map[string]client{
		"claude-desktop": {folder: os.UserConfigDir, file: "Claude/claude_desktop_config.json"},
		"cursor":         {folder: os.UserHomeDir, file: ".cursor/mcp.json", typed: true},
		"claude-code": {
			textOnly: true,
			add: func(argv []string) []string {
				return slices.Concat([]string{"claude", "mcp", "add", "--scope", "user", serverName, "--"}, argv)
			},
			undo: "claude mcp remove --scope user " + serverName,
		},
		"codex": {
			textOnly: true,
			add: func(argv []string) []string {
				return slices.Concat([]string{"codex", "mcp", "add", serverName, "--"}, argv)
			},
			undo: "codex mcp remove " + serverName,
		},
		"gemini": {
			// Gemini wants the program before the "--", which keeps --sandbox from being read as its own.
			add: func(argv []string) []string {
				return slices.Concat([]string{"gemini", "mcp", "add", "--scope", "user", serverName, argv[0], "--"}, argv[1:])
			},
			undo: "gemini mcp remove --scope user " + serverName,
		},
		"vscode": {
			textOnly: true,
			add: func(argv []string) []string {
				server := fmt.Sprintf(`{"name":%s,"command":%s,"args":%s}`, encode(serverName), encode(argv[0]), encode(argv[1:]))
				return []string{"code", "--add-mcp", server}
			},
			undo: `# In VS Code, run "MCP: Open User Configuration" and delete the ` + serverName + " entry.",
		},
	}
}

func (c client) path() (string, error) {
	folder, err := c.folder()
	return filepath.Join(folder, c.file), err
}

func encode[T string | []string](v T) string {
	text, _ := json.Marshal(v) // strings always encode
	return string(text)
}

// ShellLine writes words so that a shell reads back the same words. It uses
// single quotes only: within double quotes an interactive shell expands "!".
func ShellLine(words []string) string {
	plain := regexp.MustCompile(`^[\w./-]+$`)
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plain.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
