package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// scratch gives the test an empty home, as its current folder too, and none
// of the variables that Load reads.
func scratch(t *testing.T) (home string) {
	t.Helper()
	home = t.TempDir()
	t.Chdir(home)
	t.Setenv("HOME", home)
	t.Setenv("EXEC_MCP_RUNTIME_DIR", filepath.Join(home, "run"))
	names := []string{"XDG_CONFIG_HOME", "EXEC_MCP_CONFIG", "SHELL"}
	for _, s := range new(Config).table() {
		names = append(names, s.vars...)
	}
	for _, name := range names {
		t.Setenv(name, "")
	}
	return home
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, f Flags) *Config {
	t.Helper()
	c, err := Load(f)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func refused(t *testing.T, f Flags, want string) {
	t.Helper()
	if _, err := Load(f); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func inForce(c *Config, key string) Setting {
	all := c.Settings()
	return all[slices.IndexFunc(all, func(s Setting) bool { return s.Key == key })]
}

func TestDefaults(t *testing.T) {
	home := scratch(t)
	bash := write(t, filepath.Join(home, "bash"), "")
	t.Setenv("PATH", home)
	c := mustLoad(t, Flags{})
	equal(t, c.Exec, Exec{
		Yield: 10 * time.Second, Timeout: 30 * time.Minute, Cleanup: 30 * time.Minute,
		InputWaitIdle: 15 * time.Second, MaxYield: 55 * time.Second, MaxPoll: 30 * time.Second,
		KillGrace: 2 * time.Second, NotifyOnExit: true,
		MaxOutput: 32 << 20, MaxTotalOutput: 256 << 20, MaxResult: 30000, MaxSessions: 1024,
		Workdir: home, Shell: bash, LoginEnv: true, MaskSecrets: true, Mode: ModeFull,
	})
	equal(t, c.Elevated, Elevated{Ask: true})
	equal(t, c.Sandbox, Sandbox{Mode: SandboxOff})
	for _, s := range c.Settings() {
		equal(t, s.Source, "default")
	}
	t.Chdir("/")
	equal(t, mustLoad(t, Flags{}).Exec.Workdir, home)
}

func TestEveryKey(t *testing.T) {
	home := scratch(t)
	shell := write(t, filepath.Join(home, "etc/dash"), "")
	c := mustLoad(t, Flags{Config: write(t, "etc/c.json", `{
		tools: {
			exec: {
				backgroundMs: 11, timeoutSeconds: 0.5, cleanupMs: 61000, inputWaitIdleMs: 12, maxYieldMs: 13,
				maxPollMs: 14, killGraceMs: 15, notifyOnExit: false, notifyOnExitEmptySuccess: true,
				maxOutputChars: 1001, maxTotalOutputChars: 1e6, pendingMaxOutputChars: 1003, maxSessions: 0x10,
				workdir: '.', shell: './dash', pathPrepend: ['~/bin'], loginEnv: false, maskSecrets: false,
				mode: 'ask', allowlist: ['git status'], node: 'b.test',
			},
			allow: ['exec', 'process'], deny: ['process'], elevated: {enabled: true, ask: false},
		},
		sandbox: {mode: 'workspace', writable: ['../cache'], network: true},
		nodes: {'b.test': {command: ['ssh', 'a//b /* c */']}},
	}`)})
	const ms = time.Millisecond
	equal(t, c.Exec, Exec{
		Yield: 11 * ms, Timeout: 500 * ms, Cleanup: 61000 * ms, InputWaitIdle: 12 * ms, MaxYield: 13 * ms,
		MaxPoll: 14 * ms, KillGrace: 15 * ms, NotifyOnExitEmptySuccess: true,
		MaxOutput: 1001, MaxTotalOutput: 1e6, MaxResult: 1003, MaxSessions: 16,
		Workdir: home + "/etc", Shell: shell, PathPrepend: []string{home + "/bin"},
		Mode: ModeAsk, Allowlist: []string{"git status"}, Node: "b.test",
	})
	equal(t, []bool{c.Offers("exec"), c.Offers("process")}, []bool{true, false})
	equal(t, c.Elevated, Elevated{Enabled: true})
	equal(t, c.Sandbox, Sandbox{Mode: SandboxWorkspace, Writable: []string{home + "/cache"}, Network: true})
	equal(t, inForce(c, "nodes.b.test.command").Value, `["ssh", "a//b /* c */"]`)
	for _, s := range c.Settings() {
		equal(t, s, Setting{s.Key, s.Value, home + "/etc/c.json"})
	}
}

func TestPrecedence(t *testing.T) {
	home := scratch(t)
	const yield = "tools.exec.backgroundMs"
	t.Setenv("PI_BASH_YIELD_MS", "100")
	equal(t, inForce(mustLoad(t, Flags{}), yield), Setting{yield, "100", "PI_BASH_YIELD_MS"})
	t.Setenv("OPENCLAW_BASH_YIELD_MS", " 200 ")
	c := mustLoad(t, Flags{})
	equal(t, inForce(c, yield), Setting{yield, "200", "OPENCLAW_BASH_YIELD_MS"})

	usual := write(t, c.Path, `{tools: {exec: {backgroundMs: 300}}}`)
	equal(t, inForce(mustLoad(t, Flags{}), yield), Setting{yield, "300", usual})
	t.Setenv("EXEC_MCP_CONFIG", write(t, home+"/env.json", `{"tools.exec.backgroundMs": 400}`))
	equal(t, inForce(mustLoad(t, Flags{}), yield), Setting{yield, "400", home + "/env.json"})

	write(t, "a&b/flag.json", `{tools: {exec: {backgroundMs: 500, workdir: "gone"}}, sandbox: {mode: "off"}}`)
	c = mustLoad(t, Flags{Config: "~/a&b/flag.json", Workdir: "a&b", Sandbox: "read-only"})
	equal(t, inForce(c, yield).Value, "500")
	equal(t, inForce(c, keyWorkdir), Setting{keyWorkdir, home + "/a&b", "--workdir"})
	equal(t, inForce(c, keySandboxMode), Setting{keySandboxMode, "read-only", "--sandbox"})
}

func TestHeldValues(t *testing.T) {
	scratch(t)
	for exec, want := range map[string][]time.Duration{
		`backgroundMs: 0, cleanupMs: 1`:          {MinYield, time.Minute},
		`backgroundMs: 1e30, cleanupMs: 1e30`:    {55 * time.Second, 3 * time.Hour},
		`maxYieldMs: 2000, cleanupMs: +Infinity`: {2 * time.Second, 3 * time.Hour},
	} {
		c := mustLoad(t, Flags{Config: write(t, "c.json", `{tools: {exec: {`+exec+`}}}`)})
		equal(t, []time.Duration{c.Exec.Yield, c.Exec.Cleanup}, want)
	}
}

func TestShellChoice(t *testing.T) {
	home := scratch(t)
	t.Setenv("PATH", home)
	bash, zsh := write(t, home+"/bash", ""), write(t, home+"/own/zsh", "")
	for own, want := range map[string]string{zsh: zsh, write(t, home+"/own/fish", ""): bash, home + "/gone/zsh": bash} {
		t.Setenv("SHELL", own)
		equal(t, mustLoad(t, Flags{}).Exec.Shell, want)
	}
}

func TestUntidyFilesReadLikeCleanOnes(t *testing.T) {
	scratch(t)
	const clean = "{\n\"tools\": {\"deny\": [\"process\"]}\n}\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for want, contents := range map[string][]string{
		clean: {
			"\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"),
			"// it's mine\r\n{tools: {deny: ['process',],},} // end",
			"// old Mac\r{tools: {deny: ['process']}}",
			"/** see /etc/x\n * and a/b */ {tools/**/: {deny: [/* \" */ 'process']}}",
		},
		"{}": {"", " \n", "\ufeff", "// nothing yet", "/* {sandbox: {mode: 'workspace'}} */\n"},
	} {
		settings := mustLoad(t, Flags{Config: write(t, "c.json", want)}).Settings()
		for _, content := range contents {
			equal(t, mustLoad(t, Flags{Config: write(t, "c.json", content)}).Settings(), settings)
		}
	}
}

func TestBadFiles(t *testing.T) {
	scratch(t)
	exec := func(members string) string { return `{tools: {exec: {` + members + `}}}` }
	for content, want := range map[string]string{
		"{\n/* a\nb */ tools: {}\nsandbox: {}}": "c.json: line 4: ",
		"{tools: {":                             "line 1: unexpected end",
		"{}\n{sandbox: {mode: 'workspace'}}":    "line 2: ",
		"{} x":                                  "line 1: ",
		"[]":                                    "the file must be an object",
		"null":                                  "the file must be an object",
		`{"": 1}`:                               "the file must be an object",
		`{sandbox: "workspace"}`:                "sandbox must be an object",
		`{sandbx: {}}`:                          `unknown key "sandbx"; did you mean "sandbox"?`,
		`{timeoutSec: 1}`:                       `did you mean "tools.exec.timeoutSec"?`,
		`{tools: {sandbox: {}}}`:                `did you mean "sandbox"?`,
		exec(`timeout_sec: 1`):                  `did you mean "tools.exec.timeoutSec"?`,
		`{sandbox: {}, "sandbox": {}}`:          "sandbox is given twice",
		exec(`mode: "deny", mode: "full"`):      "tools.exec.mode is given twice",
		exec(`timeoutSec:1, timeoutSeconds:2`):  "tools.exec.timeoutSec is given twice",
		exec(`mode: null`):                      "tools.exec.mode: must be a string in quotes, not null",
		exec(`mode: "Deny"`):                    `"Deny" is not one of "full", "allowlist", "ask", "deny"`,
		exec(`timeoutSec: -1`):                  "timeoutSec: must be 0 or more, not -1",
		exec(`timeoutSec: NaN`):                 "timeoutSec: must be",
		exec(`timeoutSec: "30s"`):               `timeoutSec: must be a number, not "30s"`,
		exec(`maxSessions: 1.5`):                "maxSessions: must be a whole number",
		exec(`pendingMaxOutputChars: 999`):      "from 1000 to 500000, not 999",
		exec(`loginEnv: "no"`):                  "loginEnv: must be true or false",
		exec(`workdir: "gone"`):                 `gone" (no such file or directory)`,
		exec(`workdir: "c.json"`):               "is not a folder",
		exec(`shell: "bash -l"`):                `tools.exec.shell: cannot run "bash -l"`,
		exec(`pathPrepend: ["/a:/b"]`):          "holds a colon",
		exec(`node: "b"`):                       `tools.exec.node: "b" is not among the nodes`,
		exec(`allowlist: ["ls"]`):               "allowlist: restricts nothing",
		exec(`mode: "ask", allowlist: [" "]`):   "allowlist: an entry is blank",
		`{tools: {allow: []}}`:                  "tools.allow: an empty list",
		`{tools: {deny: ["bash"]}}`:             `tools.deny: "bash" is not one of "exec", "process"`,
		`{tools: {deny: "exec"}}`:               "tools.deny: must be a list",
		`{tools: {deny: [null]}}`:               "tools.deny: must be a list",
		`{sandbox: {network: false}}`:           "sandbox.network: restricts nothing",
		`{sandbox: {writable: ["/a"]}}`:         "sandbox.writable: restricts nothing",
		`{sandbox: {writable: [""]}}`:           "sandbox.writable: the path is empty",
		`{nodes: {a: {}}}`:                      "nodes.a.command needs a program",
		`{nodes: {a: {comand: []}}}`:            `did you mean "nodes.a.command"?`,
	} {
		t.Run(content, func(t *testing.T) { refused(t, Flags{Config: write(t, "c.json", content)}, want) })
	}
}

func TestBadFlagsAndVariables(t *testing.T) {
	scratch(t)
	refused(t, Flags{Config: "gone.json"}, "gone.json: no such file")
	refused(t, Flags{Sandbox: "on"}, `--sandbox: sandbox.mode: "on" is not one of`)
	refused(t, Flags{Workdir: "gone"}, "--workdir: tools.exec.workdir: cannot use")

	usual := write(t, mustLoad(t, Flags{}).Path+".link", "")
	if err := os.Symlink("gone", strings.TrimSuffix(usual, ".link")); err != nil {
		t.Fatal(err)
	}
	refused(t, Flags{}, "cannot read the config file")

	t.Setenv("PI_BASH_JOB_TTL_MS", "5m")
	refused(t, Flags{}, "PI_BASH_JOB_TTL_MS: tools.exec.cleanupMs: must be a number, not 5m")
}

func TestExpandPath(t *testing.T) {
	home := scratch(t)
	for path, want := range map[string]string{
		"~": home, "~/a/": home + "/a", "a/../b": "/base/b", "/x//y": "/x/y", "a/~": "/base/a/~", "$HOME": "/base/$HOME",
	} {
		got, err := ExpandPath(path, "/base")
		equal(t, err, nil)
		equal(t, got, want)
	}
	if got, err := ExpandPath("~no-such-user/a", "/base"); err == nil {
		t.Errorf("an unknown user's home is %q", got)
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"command", "workdir", "env", "yieldMs", "timeout", "pty", "waitFor", "send-keys", "poll", "kill", "log"}
	for name, want := range map[string]string{
		"yield_ms": "yieldMs", "WAITFOR": "waitFor", "sendKeys": "send-keys", "comand": "command", "pyt": "pty",
		"dir": "workdir", "timeoutMillis": "timeout", "environment": "env", "logs": "log", "plol": "poll", "tty": "pty",
		"command" + strings.Repeat("x", 16<<20): "command",
	} {
		equal(t, Suggest(name, known), `did you mean "`+want+`"?`)
	}
	equal(t, Suggest("read", []string{"clear", "poll"}), "use one of clear, poll")
}

func TestCommentsNeverChangeStrings(t *testing.T) {
	tricky := rapid.StringOf(rapid.RuneFrom([]rune("/*\"'\\ \n,}é")))
	rapid.Check(t, func(t *rapid.T) {
		arg := tricky.Draw(t, "arg")
		comment := strings.ReplaceAll(tricky.Draw(t, "comment"), "*/", "* /")
		literal, _ := json.Marshal(arg)
		c := &Config{Path: "/c.json", Nodes: map[string]Node{}, sources: map[string]string{}}
		err := c.parse([]byte("{nodes: {a: {command: ['ssh', /*" + comment + "*/" + string(literal) + "]}}}"))
		if got := c.Nodes["a"].Command; err != nil || !slices.Equal(got, []string{"ssh", arg}) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestAnyTextIsReadOrRefusedByName(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{
		"{", "}", "[", "]", ":", ",", "'", `"`, "\\", "/*", "*/", "//", "\n", "\xff", "-", ".", "1", "0x", "NaN", "null",
		"{tools:", "{exec:", "{nodes:", "{maxSessions:", "{deny:", "{'':",
	}))
	rapid.Check(t, func(t *rapid.T) {
		c := &Config{Path: "/c.json", Nodes: map[string]Node{}, sources: map[string]string{}}
		err := c.parse([]byte(strings.Join(pieces.Draw(t, "pieces"), "")))
		named := func(start string) bool { return strings.HasPrefix(err.Error(), start) }
		if err != nil && !slices.ContainsFunc([]string{"line ", "the file ", "unknown key ", "tools", "nodes"}, named) {
			t.Fatalf("error names no place: %v", err)
		}
	})
}
