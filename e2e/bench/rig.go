package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// longWaitMs is exec-mcp's longest yield: a timed command never goes to the background.
const longWaitMs = 55000

// A rig is a scratch folder, with one environment for every server and the bare shell.
type rig struct {
	dir     string
	env     []string
	ours    *product
	peers   []*product
	clients []*client
}

// A product is a server: how to start it, and how best to use it.
type product struct {
	name  string
	argv  []string
	run   func(c *client, command string) reply // runs a command to its end
	moves moves
	rival bool // has sessions, so the targets for speed and calls compare with it
}

func (r *rig) prepare(peersDir string) {
	for _, name := range []string{"home", "work", "tmp"} {
		check(os.Mkdir(r.path(name), 0o700))
	}
	r.env = []string{
		"HOME=" + r.path("home"), "TMPDIR=" + r.path("tmp"), "EXEC_MCP_RUNTIME_DIR=" + r.path("run"),
		"PATH=/usr/local/bin:/usr/bin:/bin", "SHELL=" + shell, "USER=bench", "LOGNAME=bench", "TERM=xterm", "LANG=C.UTF-8",
		"DESKTOP_COMMANDER_DISABLE_TELEMETRY=1",
	}
	root := strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output())))
	r.peers = r.findPeers(root, peersDir)

	build := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w", "-o", r.path("exec-mcp"), ".")
	build.Dir, build.Env, build.Stderr = root, append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(build.Run())
	r.ours = &product{name: "exec-mcp", argv: []string{r.path("exec-mcp")}, run: runToEnd, moves: ourMoves()}
}

func runToEnd(c *client, command string) reply {
	return c.exec(command, args{"yieldMs": longWaitMs}).is("completed")
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

// write makes a file in the folder where commands run.
func (r *rig) write(name, content string) {
	check(os.WriteFile(r.path("work/"+name), []byte(content), 0o700))
}

func (r *rig) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = r.path("work"), r.env
	return cmd
}

// launch returns a server that has listed its tools. It lasts until the measure ends.
func (r *rig) launch(p *product, flags ...string) *client {
	c := &client{cmd: r.command(append(p.argv[:len(p.argv):len(p.argv)], flags...)...)}
	r.clients = append(r.clients, c)
	c.start()
	return c
}

// warm returns a server that has also run one command.
func (r *rig) warm(p *product, flags ...string) *client {
	c := r.launch(p, flags...)
	p.run(c, "echo hi").showing("hi")
	return c
}

func (r *rig) sandboxed() *client { return r.warm(r.ours, "--sandbox", "workspace") }

// withNodes returns a server that sends commands to the first of its nodes.
// Each is this binary, and each link a pair of pipes.
func (r *rig) withNodes(count int) *client {
	nodes := args{}
	for i := range count {
		nodes[nodeName(i)] = args{"command": r.ours.argv}
	}
	config := args{"nodes": nodes, "tools": args{"exec": args{"node": nodeName(0)}}}
	check(os.WriteFile(r.path("nodes.json"), must(json.Marshal(config)), 0o600))
	return r.warm(r.ours, "--config", r.path("nodes.json"))
}

func nodeName(i int) string { return fmt.Sprint("n", i) }

func (r *rig) stopServers() {
	for _, c := range r.clients {
		c.stop()
	}
	r.clients = nil
	time.Sleep(100 * time.Millisecond) // their helpers leave a moment later
}
