package e2e

import (
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/creack/pty"

	"exec-mcp/internal/testenv"
)

func TestCommandLineAnswersAndMistakes(t *testing.T) {
	t.Parallel()
	p := prepare(t, setup{files: map[string]string{"work/typo.json5": `{tools: {exec: {timeoutSecs: 1}}}`}})
	for line, want := range map[string]struct {
		code int
		text string
	}{
		"--help":         {0, "exec-mcp doctor"},
		"-h":             {0, "--text-only"},
		"help":           {0, "Usage:"},
		"doctor --help":  {0, "Usage:"},
		"install --help": {0, "install CLIENT [flags]"},
		"help install":   {0, "install CLIENT [flags]"},
		"--version":      {0, "exec-mcp "},
		"version":        {0, "exec-mcp "},

		"--bogus":                {2, "-bogus"},
		"--workdir":              {2, "needs an argument"},
		"--channel extra":        {2, `unexpected argument "extra"`},
		"docter":                 {2, `did you mean "doctor"?`},
		"install":                {2, "name one client"},
		"install cursor --bogus": {2, "install --help"},

		"--sandbox on":                {1, `"on" is not one of "off"`},
		"--workdir gone":              {1, "create the folder"},
		"--config gone":               {1, "no such file"},
		"--config typo.json5":         {1, "timeoutSecs"},
		"doctor --config typo.json5":  {1, "timeoutSecs"},
		"install codex --sandbox all": {1, `"all" is not one of`},
	} {
		var stdout, stderr strings.Builder
		cmd := p.command(strings.Fields(line)...)
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		check(t, cmd.Start())
		_ = cmd.Wait() // the code is checked
		used, unused := &stdout, &stderr
		if want.code != 0 {
			used, unused = unused, used
		}
		equal(t, line+": code, and the other stream", []any{cmd.ProcessState.ExitCode(), unused.String()}, []any{want.code, ""})
		contains(t, used.String(), want.text)
	}
}

func TestStartedByHandItSaysWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	for name, key := range map[string]string{"Ctrl-C": "\x03", "Ctrl-D": "\x04"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := prepare(t, setup{}).command()
			terminal, err := pty.Start(cmd)
			check(t, err)
			defer terminal.Close()
			defer cmd.Process.Kill() //nolint:errcheck // it has exited, unless the test failed
			var shown lockedBuffer
			go io.Copy(&shown, terminal) //nolint:errcheck // ends in EIO
			eventually(t, "it explains itself", func() bool { return strings.Contains(shown.String(), "waiting for an MCP client") })

			_, err = terminal.WriteString(key)
			check(t, err)
			exited := make(chan error, 1)
			go func() { exited <- cmd.Wait() }()
			check(t, receive(t, exited, "the exit"))
		})
	}
}

func TestDoctorPassesAndShowsWhereSettingsCameFrom(t *testing.T) {
	t.Parallel()
	p := prepare(t, setup{env: []string{"PI_BASH_YIELD_MS=1234"}})
	// With a byte-order mark, CRLF, a comment and trailing commas.
	file := p.write("c.json5", "\ufeff{ // mine\r\n tools: {exec: {timeoutSec: 77,},},\r\n nodes: {far: {command: ["+asJSON(t, binary)+"]}},\r\n}\r\n")
	report, code := p.run("doctor", "--config", file, "--workdir", p.workdir, "--text-only", "--channel")
	equal(t, "exit code", code, 0)
	contains(t, strings.Join(strings.Fields(report), " "),
		"backgroundMs PI_BASH_YIELD_MS 1234", "timeoutSec "+file+" 77", "workdir --workdir "+p.workdir, "killGraceMs default 2000",
		"ok shell: /bin/bash, with PATH=", "ok pipe", "ok terminal", "ok prompts", "ok node far")
}

func TestDoctorTriesTheSandbox(t *testing.T) {
	t.Parallel()
	testenv.Need(t, map[bool]string{true: "sandbox-exec", false: "bwrap"}[runtime.GOOS == "darwin"])
	report, code := prepare(t, setup{}).run("doctor", "--sandbox", "workspace")
	equal(t, "exit code", code, 0)
	contains(t, report, "ok    sandbox: a command ran in mode workspace")
}

func TestDoctorNamesOneFailureAndItsMend(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		files  map[string]string
		config string
		wants  []string
	}{
		"pipe":            {config: `{tools: {exec: {shell: "false"}}}`, wants: []string{"set tools.exec.shell"}},
		"shell":           {files: map[string]string{".bash_profile": "exit 1"}, wants: []string{"loginEnv"}},
		"control sockets": {files: map[string]string{"run": ""}, wants: []string{"To mend: set EXEC_MCP_RUNTIME_DIR"}},
		"sandbox":         {config: `{sandbox: {mode: "workspace"}, tools: {exec: {workdir: "~"}}}`, wants: []string{"project folder"}},
		"node far": {
			config: `{nodes: {far: {command: ["sh", "-c", "echo denied >&2"]}}}`,
			wants:  []string{`printed "denied"`, "run `sh -c 'echo denied >&2'` by hand"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := prepare(t, setup{files: c.files})
			report, code := p.run("doctor", "--config", p.write("c.json5", c.config))
			equal(t, "exit code", code, 1)
			contains(t, report, append(c.wants, "FAIL  "+name+": ", "1 check failed")...)
		})
	}
}
