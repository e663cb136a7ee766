package install

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
	"pgregory.net/rapid"
)

// scratch gives the test an empty home, as its current folder too.
func scratch(t *testing.T) (home, program string) {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	t.Chdir(home)
	t.Setenv("HOME", home)
	t.Setenv("EXEC_MCP_RUNTIME_DIR", filepath.Join(home, "run"))
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("EXEC_MCP_CONFIG", "")
	program, err = os.Executable()
	check(t, err)
	return home, program
}

const cursorFile = ".cursor/mcp.json"

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t rapid.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func run(t rapid.TB, args ...string) string {
	t.Helper()
	var out strings.Builder
	check(t, Run(args, &out))
	return out.String()
}

func write(t rapid.TB, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o600))
}

func read(t rapid.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func TestNewFile(t *testing.T) {
	home, program := scratch(t)
	configDir, err := os.UserConfigDir()
	check(t, err)
	write(t, "c.json", "")
	const typed = `"type": "stdio",`
	content := `{
  "mcpServers": {
    "exec-mcp": {
      ` + typed + `
      "command": "` + program + `",
      "args": ["--workdir", "` + home + `", "--sandbox", "workspace", "--config", "` + home + `/c.json"]
    }
  }
}
`
	for name, path := range map[string]string{
		"cursor":         filepath.Join(home, cursorFile),
		"claude-desktop": filepath.Join(configDir, "Claude/claude_desktop_config.json"),
	} {
		want := content
		if name != "cursor" {
			want = strings.Replace(want, typed+"\n      ", "", 1)
		}
		args := []string{"--workdir", ".", name, "--sandbox=workspace", "-config", "~/c.json"}
		equal(t, run(t, append(args, "--print")...), "// Would be merged into "+path+"\n"+want)
		equal(t, run(t, name, "--remove"), "Not in "+path+"\n")
		_, err := os.Stat(filepath.Dir(path))
		equal(t, errors.Is(err, os.ErrNotExist), true)

		run(t, args...)
		equal(t, run(t, args...), "Already in "+path+"\n")
		run(t, name, "--remove", "--print")
		equal(t, read(t, path), want)
	}
}

func TestEditKeepsTheRest(t *testing.T) {
	_, program := scratch(t)
	const before = "\ufeff{\r\n\t// mine\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {\"n\": 1.0}, // about a\r\n"
	const after = "\t},\r\n} // end"
	write(t, "dotfiles/mcp.json", before+after)
	check(t, os.Chmod("dotfiles/mcp.json", 0o640))
	check(t, os.Mkdir(".cursor", 0o700))
	check(t, os.Symlink("../dotfiles/mcp.json", cursorFile))

	run(t, "cursor")
	entry := "\t\t\"exec-mcp\": {\r\n\t\t  \"type\": \"stdio\",\r\n\t\t  \"command\": \"" + program + "\",\r\n\t\t  \"args\": []\r\n\t\t},\r\n"
	equal(t, read(t, "dotfiles/mcp.json"), before+entry+after)
	run(t, "--remove", "cursor")
	equal(t, read(t, "dotfiles/mcp.json"), before+after)

	info, err := os.Stat(cursorFile)
	check(t, err)
	equal(t, info.Mode(), 0o640)
	left, err := os.ReadDir("dotfiles")
	check(t, err)
	equal(t, len(left), 1)
}

func TestReinstallKeepsEnvAndSaysWhatItReplaced(t *testing.T) {
	_, program := scratch(t)
	write(t, cursorFile, `{"mcpServers": {"exec-mcp": {"type": "stdio", "command": "/old", "env": {"A": "b"}, "args": ["--sandbox", "workspace"]}}}`)
	out := run(t, "cursor")
	equal(t, strings.Contains(out, "was: /old --sandbox workspace\n"), true)
	equal(t, read(t, cursorFile), `{"mcpServers": {"exec-mcp": {"type": "stdio", "command": "`+program+`", "env": {"A": "b"}, "args": []}}}`)
}

func TestBrokenFileIsUntouched(t *testing.T) {
	scratch(t)
	for content, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}": "line 3",
		`[]`:                     "not hold a JSON object",
		`{"mcpServers": []}`:     `"mcpServers" is not an object`,
	} {
		write(t, cursorFile, content)
		for _, args := range [][]string{{"cursor"}, {"cursor", "--remove"}} {
			if err := Run(args, t.Output()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", content, err, want)
			}
			equal(t, read(t, cursorFile), content)
		}
	}
}

func TestAnyLayoutSurvives(t *testing.T) {
	_, program := scratch(t)
	type file struct {
		McpServers map[string]struct{ Command string }
	}
	gap := rapid.SampledFrom([]string{"", "", " ", "\n  ", "/*c*/", " //c\n", "\r\n//c\r\n\t"})
	rapid.Check(t, func(t *rapid.T) {
		commands := func() map[string]string {
			data, err := hujson.Standardize([]byte(read(t, cursorFile)))
			check(t, err)
			var f file
			check(t, json.Unmarshal(data, &f))
			all := map[string]string{}
			for name, server := range f.McpServers {
				all[name] = server.Command
			}
			return all
		}
		var members []string
		for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", serverName}), 0, 4).Draw(t, "names") {
			member := gap.Draw(t, "before") + encode(name) + `: {"command": "x"}`
			if name != serverName {
				member += gap.Draw(t, "after")
			}
			members = append(members, member)
		}
		content := `{"mcpServers": {` + strings.Join(members, ",")
		if len(members) > 0 && rapid.Bool().Draw(t, "trailing comma") {
			content += ","
		}
		content += gap.Draw(t, "end") + "}}"
		write(t, cursorFile, content)

		want := commands()
		want[serverName] = program
		run(t, "cursor")
		equal(t, commands(), want)
		delete(want, serverName)
		run(t, "cursor", "--remove")
		equal(t, commands(), want)

		got := read(t, cursorFile)
		equal(t, strings.Count(got, "/*c")+strings.Count(got, "//c"), strings.Count(content, "/*c")+strings.Count(content, "//c"))
		if json.Valid([]byte(content)) && !json.Valid([]byte(got)) {
			t.Errorf("no longer plain JSON: %s", got)
		}
	})
}

func TestPrintedCommandsReadBackInAShell(t *testing.T) {
	home, program := scratch(t)
	dir := filepath.Join(home, `it's "a" $b !c`)
	check(t, os.Mkdir(dir, 0o700))
	for name, want := range map[string][]string{
		"claude-code": {"claude", "mcp", "add", "--scope", "user", "exec-mcp", "--", program, "--text-only", "--workdir", dir},
		"codex":       {"codex", "mcp", "add", "exec-mcp", "--", program, "--text-only", "--workdir", dir},
		"gemini":      {"gemini", "mcp", "add", "--scope", "user", "exec-mcp", program, "--", "--workdir", dir},
		"vscode": {"code", "--add-mcp", `{"name":"exec-mcp","command":"` + program +
			`","args":["--text-only","--workdir","` + home + `/it's \"a\" $b !c"]}`},
	} {
		words, err := exec.Command("sh", "-c", `printf '%s\n' `+run(t, name, "--workdir", dir)).Output()
		check(t, err)
		equal(t, strings.Split(strings.TrimSpace(string(words)), "\n"), want)
	}
	equal(t, run(t, "codex", "--remove"), "codex mcp remove exec-mcp\n")
}

func TestConfigFoundByVariableIsRegistered(t *testing.T) {
	home, _ := scratch(t)
	write(t, "c.json", "")
	t.Setenv("EXEC_MCP_CONFIG", "c.json")
	equal(t, strings.HasSuffix(run(t, "codex"), " --config "+home+"/c.json\n"), true)
}

func TestBadArguments(t *testing.T) {
	scratch(t)
	for args, want := range map[string]string{
		"":                      "name one client: claude-code, ",
		"cursor codex":          "name one client",
		"vs-code":               `did you mean "vscode"?`,
		"cursor --force":        "-force",
		"cursor --sandbox on":   `"on" is not one of`,
		"cursor --workdir gone": "no such file",
		"cursor --config gone":  "no such file",
	} {
		if err := Run(strings.Fields(args), t.Output()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
	var out strings.Builder
	equal(t, Run([]string{"cursor", "-h"}, &out), flag.ErrHelp)
	equal(t, out.String(), usage)
}
