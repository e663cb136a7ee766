package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// findPeers returns the servers of peers/package.json, after `npm install
// --ignore-scripts` in dir. They run under the node on PATH, with no network.
//
// All get the same SHELL. Desktop Commander makes it a login shell, and
// mcp-server-commands always uses /bin/sh, which starts faster than bash.
func (r *rig) findPeers(root, dir string) []*product {
	own := filepath.Join(root, "e2e/bench/peers")
	modules := must(filepath.Abs(filepath.Join(cmp.Or(dir, own), "node_modules")))
	if _, err := os.Stat(modules); err != nil {
		expect(dir == "", "no peers are installed in %s: %w", dir, err)
		return nil
	}
	// The adapter looks for node_modules beside itself.
	check(os.Symlink(modules, r.path("node_modules")))
	check(os.WriteFile(r.path("openclaw-mcp.mjs"), must(os.ReadFile(filepath.Join(own, "openclaw-mcp.mjs"))), 0o600))

	node, err := exec.LookPath("node")
	expect(err == nil, "the peers need Node 24 on PATH: %w", err)
	offline := func(script ...string) []string {
		flags := "-n"
		if os.Getuid() != 0 {
			flags = "-cn" // by way of a user namespace
		}
		return append([]string{"unshare", flags, node}, script...)
	}
	return []*product{
		{
			name: "OpenClaw", argv: offline(r.path("openclaw-mcp.mjs")),
			run: runInOpenClaw, moves: openClawMoves(), rival: true,
		},
		{
			name: "Desktop Commander", argv: offline(modules+"/@wonderwhy-er/desktop-commander/dist/index.js", "--no-onboarding"),
			run: runInCommander, moves: commanderMoves(), rival: true,
		},
		{
			name: "mcp-server-commands", argv: offline(modules + "/mcp-server-commands/build/index.js"),
			run:   func(c *client, command string) reply { return c.call("run_command", args{"command": command}) },
			moves: moves{run: func(a *agent, command string) { a.call("run_command", args{"command": command}) }},
		},
	}
}

// runInOpenClaw waits nearly as long as that server and our client can.
func runInOpenClaw(c *client, command string) reply {
	return c.exec(command, args{"yieldMs": (patience - exitWait).Milliseconds()}).is("completed")
}

// runInCommander reads the end of the output if the first call returned without it.
func runInCommander(c *client, command string) reply {
	r := c.call("start_process", args{"command": command, "timeout_ms": longWaitMs})
	pid := commanderPID(r)
	for done := !strings.Contains(r.text, "Process is running"); !done; done = r.isError || strings.Contains(r.text, "Process completed") {
		const pause = 100 * ms // leaves it the processor
		time.Sleep(pause)
		took := r.took + pause
		r = c.call("read_process_output", args{"pid": pid, "offset": -10})
		r.took += took
	}
	return r
}

func commanderPID(started reply) (pid int) {
	_, err := fmt.Sscanf(started.text, "Process started with PID %d", &pid)
	started.that(err == nil && pid > 1, "a process")
	return pid
}
