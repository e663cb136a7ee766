package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"exec-mcp/internal/testenv"
)

// oldestNode is the major version that the inspector asks for.
const oldestNode = 22

// runScript runs a script in e2e/clients, with exec-mcp on its PATH.
func runScript(t *testing.T, p *process, script string, arguments ...string) string {
	t.Helper()
	var major int
	if _, err := fmt.Sscanf(outputOf(t, "", p.env, "node", "--version"), "v%d", &major); err != nil || major < oldestNode {
		testenv.Lacks(t, fmt.Sprintf("Node %d or later", oldestNode))
	}
	if _, err := os.Stat("clients/node_modules"); err != nil {
		testenv.Lacks(t, "e2e/clients/node_modules: run npm ci there")
	}
	path, err := filepath.Abs(filepath.Join("clients", script))
	check(t, err)
	// These clients strip the environment, so the scratch runtime folder is set anew.
	wrapper := p.write("bin/exec-mcp", fmt.Sprintf("#!/bin/sh\nEXEC_MCP_RUNTIME_DIR=~/run GORACE=atexit_sleep_ms=0 exec '%s' \"$@\"\n", binary))
	env := slices.Concat(p.env, []string{
		"PATH=" + filepath.Dir(wrapper) + ":" + os.Getenv("PATH"),
		"MCP_INSPECTOR_SECRET_STORE=memory", // not the user's keychain
	})
	return outputOf(t, p.workdir, env, "node", append([]string{path}, arguments...)...)
}

// inspect has the inspector make one request. Its complaints are in the answer too.
func inspect(t *testing.T, p *process, program string, arguments ...string) (answer map[string]json.RawMessage) {
	t.Helper()
	arguments = append([]string{"--cli", program, "--format", "json", "--connect-timeout", "0"}, arguments...)
	return unpack[map[string]json.RawMessage](t, []byte(runScript(t, p, "node_modules/.bin/mcp-inspector", arguments...)))
}

func TestInspectorListsToolsStrictlyAndRunsACommand(t *testing.T) {
	t.Parallel()
	for _, era := range []string{"legacy", "modern"} {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			p := prepare(t, setup{})
			listed := inspect(t, p, "exec-mcp", "--protocol-era", era, "--method", "tools/list", "--strict")
			equal(t, "schema findings", string(listed["schemaFindings"]), "")
			tools := unpack[struct{ Tools []struct{ Name string } }](t, listed["result"]).Tools
			equal(t, "tools", tools, []struct{ Name string }{{"exec"}, {"process"}})

			ran, err := parseResult(inspect(t, p, "exec-mcp", "--protocol-era", era, "--method", "tools/call", "--tool-name", "exec", "--tool-arg", "command=echo hi")["result"])
			check(t, err)
			equal(t, "output", ran.Output, "hi\n")
		})
	}
}

func TestInspectorCompletesATask(t *testing.T) {
	t.Parallel()
	p := prepare(t, setup{})
	// The inspector makes one call a server, so the job is started behind its back.
	// It ends once a task has been sent.
	job := asJSON(t, args{"jsonrpc": "2.0", "id": "unseen", "method": "tools/call", "params": args{
		"name": "exec", "arguments": args{"command": "until grep -q taskId ~/sent; do sleep 0.02; done; echo done", "background": true},
		"_meta": args{"io.modelcontextprotocol/protocolVersion": stateless, "io.modelcontextprotocol/clientCapabilities": args{}},
	}})
	p.write("job", job+"\n")
	server := p.write("server", "#!/bin/sh\ncat ~/job - | exec-mcp | grep --line-buffered -v '\"id\":\"unseen\"' | tee -a ~/sent\n")

	poll, err := parseResult(inspect(t, p, server, "--protocol-era", "modern", "--method", "tools/call",
		"--tool-name", "process", "--tool-arg", "action=poll", "timeout=3600000")["result"])
	check(t, err)
	equal(t, "poll", []string{poll.Status, poll.Output}, []string{"completed", "done\n"})
}

func TestTypeScriptExamples(t *testing.T) {
	t.Parallel()
	for script, wants := range map[string][]string{
		"sdk-1.js":         {"build failed: oops"},
		"sdk-2.js":         {"build failed: oops"},
		"openai-agents.js": {"failed, exit 1", "oops", "reviewer: 0 sessions"},
		"ai-sdk.js":        {"failed, exit 1", "oops"},
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			contains(t, runScript(t, prepare(t, setup{}), "examples/"+script), wants...)
		})
	}
}
