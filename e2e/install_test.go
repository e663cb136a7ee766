package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"exec-mcp/internal/testenv"
)

// barePath is what a desktop application passes to its servers.
const barePath = "PATH=/usr/bin:/bin"

// outputOf runs a program that must succeed, and returns its standard output.
func outputOf(t *testing.T, dir string, env []string, program string, arguments ...string) string {
	t.Helper()
	var stderr strings.Builder
	ctx, cancel := context.WithTimeout(t.Context(), 10*patience) // enough for a build with no cache
	defer cancel()
	cmd := exec.CommandContext(ctx, testenv.Need(t, program), arguments...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = dir, env, &stderr, patience
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, arguments, err, out, &stderr)
	}
	return string(out)
}

// buildEnv gives a scratch HOME the user's Go settings and caches.
func (p *process) buildEnv() []string {
	p.t.Helper()
	env := slices.Clone(p.env)
	settings := outputOf(p.t, "", nil, "go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOENV", "GOFLAGS", "GOPROXY")
	for name, value := range unpack[map[string]string](p.t, []byte(settings)) {
		env = append(env, name+"="+value)
	}
	return env
}

// A launchEntry is how a client's settings, or a bundle, say to start a server.
type launchEntry struct {
	Command string
	Args    []string
}

func readJSONFile[T any](t *testing.T, path string) T {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return unpack[T](t, data)
}

// runsIn starts the server as a client would, and checks where its commands run.
func (e launchEntry) runsIn(t *testing.T, dir string) {
	t.Helper()
	s := start(t, setup{argv: []string{e.Command}, args: e.Args, env: []string{barePath}})
	equal(t, "folder", s.exec("pwd").Output, dir+"\n")
	equal(t, "in a terminal", s.exec("test -t 0 && echo yes", args{"pty": true}).Output, "yes\n")
}

// registers has program install itself, and uses the entry that it wrote.
func (p *process) registers(t *testing.T, program string) {
	t.Helper()
	outputOf(t, p.workdir, append(p.env, barePath), program, "install", "cursor", "--workdir", ".")
	entry := readJSONFile[struct{ McpServers map[string]launchEntry }](t, p.home+"/.cursor/mcp.json").McpServers["exec-mcp"]
	equal(t, "command", entry.Command, program)
	entry.runsIn(t, p.workdir)
}

// The builds are in one test so that the second finds the first one's cache.
func TestInstalledCopiesRunCommands(t *testing.T) {
	t.Parallel()
	p := prepare(t, setup{})
	checkout, err := filepath.Abs("..")
	check(t, err)
	outputOf(t, checkout, p.buildEnv(), "make", "dist", "VERSION=1.2.3", "DIST="+p.home, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	release := filepath.Join(p.home, "exec-mcp_1.2.3_"+runtime.GOOS+"_"+runtime.GOARCH)

	t.Run("archive", func(t *testing.T) {
		outputOf(t, p.home, p.env, "tar", "-xzf", release+".tar.gz")
		equal(t, "version", outputOf(t, p.home, p.env, release+"/exec-mcp", "--version"), "exec-mcp 1.2.3\n")
		_, err := os.Stat(release + "/docs/install.md")
		check(t, err)
		p.registers(t, release+"/exec-mcp")
	})

	t.Run("bundle without run bits", func(t *testing.T) {
		dir := filepath.Join(p.home, "Claude Extensions")
		runScript(t, p, "node_modules/.bin/mcpb", "unpack", release+".mcpb", dir)
		runScript(t, p, "node_modules/.bin/mcpb", "validate", dir+"/manifest.json")
		check(t, os.Chmod(dir+"/exec-mcp", 0o644))
		entry := readJSONFile[struct {
			Server struct {
				Entry launchEntry `json:"mcp_config"`
			}
		}](t, dir+"/manifest.json").Server.Entry
		settings := strings.NewReplacer("${__dirname}", dir, "${user_config.folder}", p.workdir, "${user_config.sandbox}", "")
		for i, arg := range entry.Args {
			entry.Args[i] = settings.Replace(arg)
		}
		entry.runsIn(t, p.workdir)
	})

	t.Run("clone", func(t *testing.T) {
		if _, err := os.Stat("../.git"); err != nil {
			testenv.Lacks(t, "a git checkout")
		}
		p.write(".gitconfig", "[safe]\ndirectory = *\n") // the checkout may be another user's
		outputOf(t, p.home, p.env, "git", "clone", "--depth=1", "file://"+checkout, "clone")
		outputOf(t, p.home+"/clone", p.buildEnv(), "make", "build")
		p.registers(t, p.home+"/clone/exec-mcp")
	})
}
