package e2e

import "testing"

func TestYieldFollowsSettingsAndVariables(t *testing.T) {
	t.Parallel()
	for name, with := range map[string]setup{
		"file over variable": {config: `{tools: {exec: {backgroundMs: 10}}}`, env: []string{"PI_BASH_YIELD_MS=50000"}},
		"PI":                 {env: []string{"PI_BASH_YIELD_MS=10"}},
		"OPENCLAW":           {env: []string{"OPENCLAW_BASH_YIELD_MS=10"}},
		"maxYieldMs":         {config: `{tools: {exec: {maxYieldMs: 10}}}`},
	} {
		s := start(t, with)
		r := s.exec("sleep 5")
		equal(t, name, []any{r.Status, r.StdinWritable}, []any{"running", new(false)})
		s.refused("process", args{"action": "write", "sessionId": r.SessionID, "data": "x"}, "no stdin", "background")
	}
}

func TestWaitsTimeoutsAndSessionsAreHeldToTheirSettings(t *testing.T) {
	t.Parallel()
	s := start(t, setup{config: `{tools: {exec: {maxYieldMs: 20, maxPollMs: 20, timeoutSec: 0.05, maxSessions: 1}}}`})
	equal(t, "timed out", s.finish(s.background("sleep 300")).TimedOut, true)

	id := s.exec("sleep 300", args{"yieldMs": 1e18, "timeout": 0}).SessionID
	held := s.do("poll", id, args{"timeout": 1e18})
	contains(t, held.Hint, "maxPollMs, 20 ms")
	contains(t, held.Text, held.Hint)
	equal(t, "hint within the limit", s.do("poll", id, args{"timeout": 20}).Hint, "")

	s.refused("exec", args{"command": "true"}, "maxSessions")
	equal(t, "with no timeout", s.do("kill", id).Status, "killed")
	equal(t, "with room again", s.finish(s.background("true", args{"timeout": 0})).Status, "completed")
}

func TestOutputAndIdleVariables(t *testing.T) {
	t.Parallel()
	s := start(t, setup{env: []string{
		"PI_BASH_MAX_OUTPUT_CHARS=5000", "OPENCLAW_BASH_PENDING_MAX_OUTPUT_CHARS=1000", "OPENCLAW_PROCESS_INPUT_WAIT_IDLE_MS=1",
	}})
	if r := s.exec("seq 500"); r.OmittedLines == 0 || r.DroppedLines != 0 || len(r.Output) > 1000 {
		t.Errorf("past the result's cap: %s", r.Text)
	}
	if r := s.exec("seq 100000"); r.DroppedLines == 0 {
		t.Errorf("past the session's cap: %s", r.Text)
	}
	equal(t, "waiting for input", s.do("poll", s.background("sleep 300"), args{"timeout": 20}).WaitingForInput, true)
}

func TestDefaultWorkdirByPrecedence(t *testing.T) {
	t.Parallel()
	files := func(with string) map[string]string {
		return map[string]string{"flag/f": "", "file/f": "", with: `{tools: {exec: {workdir: "~/file"}}} // JSON5`}
	}
	for _, c := range []struct {
		with setup
		want string
	}{
		{setup{files: files("c.json"), env: []string{"EXEC_MCP_CONFIG=../c.json"}}, "/file"},
		{setup{files: files("c.json"), env: []string{"EXEC_MCP_CONFIG=../c.json"}, config: "{}"}, "/work"},
		{setup{files: files("c.json"), args: []string{"--config", "../c.json", "--workdir", "../flag"}}, "/flag"},
		{setup{argv: []string{"/bin/sh", "-c", `cd / && exec "$0"`, binary}}, ""},
	} {
		s := start(t, c.with)
		equal(t, "workdir", s.exec("pwd").Output, s.home+c.want+"\n")
	}
}

func TestBadSettingStopsTheStartAndIsNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, variable, want string }{
		{`{tools: {exec: {timeoutSecs: 1}}}`, "A=", "timeoutSecs"},
		{`{tools: {exec: {pendingMaxOutputChars: "many"}}}`, "A=", "pendingMaxOutputChars"},
		{`{tools: {deny: ["proces"]}}`, "A=", "tools.deny"},
		{`{}`, "PI_BASH_JOB_TTL_MS=soon", "PI_BASH_JOB_TTL_MS"},
	} {
		p := prepare(t, setup{env: []string{c.variable}})
		output, code := p.run("--config", p.write("config.json5", c.file))
		contains(t, output, c.want)
		equal(t, c.want+" stops the start", code != 0, true)
	}
}
