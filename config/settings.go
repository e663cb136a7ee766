package config

import (
	"maps"
	"slices"
	"time"
)

// Keys that are also named outside the table.
const (
	keyWorkdir     = "tools.exec.workdir"
	keyShell       = "tools.exec.shell"
	keyMode        = "tools.exec.mode"
	keyAllowlist   = "tools.exec.allowlist"
	keyNode        = "tools.exec.node"
	keyAllow       = "tools.allow"
	keySandboxMode = "sandbox.mode"
	keyWritable    = "sandbox.writable"
	keyNetwork     = "sandbox.network"
	keyNodes       = "nodes"
)

const (
	minChars  = 1000    // less leaves no room for a head, a tail and the mark between
	maxResult = 500_000 // more overflows a model's context
	maxCount  = 1 << 40 // beyond any memory, and exact as a JSON number
)

// A setting ties a key of the file to a field of Config.
type setting struct {
	key string
	value
	initial string   // the default, as JSON5; empty leaves the zero value
	alias   string   // another key for the same setting
	vars    []string // a later one wins
}

// table lists every setting but nodes, whose keys the user chooses.
func (c *Config) table() []setting {
	const ms = time.Millisecond
	e := &c.Exec
	tools := []string{"exec", "process"}
	return []setting{
		{key: "tools.exec.backgroundMs", value: duration(&e.Yield, ms, 0), initial: "10000",
			vars: []string{"PI_BASH_YIELD_MS", "OPENCLAW_BASH_YIELD_MS"}},
		{key: "tools.exec.timeoutSec", value: duration(&e.Timeout, time.Second, 0), initial: "1800",
			alias: "tools.exec.timeoutSeconds"},
		{key: "tools.exec.cleanupMs", value: duration(&e.Cleanup, ms, 0), initial: "1800000",
			vars: []string{"PI_BASH_JOB_TTL_MS", "OPENCLAW_BASH_JOB_TTL_MS"}},
		{key: "tools.exec.notifyOnExit", value: boolean(&e.NotifyOnExit), initial: "true"},
		{key: "tools.exec.notifyOnExitEmptySuccess", value: boolean(&e.NotifyOnExitEmptySuccess)},
		{key: "tools.exec.maxOutputChars", value: count(&e.MaxOutput, minChars, maxCount), initial: "33554432",
			vars: []string{"PI_BASH_MAX_OUTPUT_CHARS", "OPENCLAW_BASH_MAX_OUTPUT_CHARS"}},
		{key: "tools.exec.maxTotalOutputChars", value: count(&e.MaxTotalOutput, minChars, maxCount), initial: "268435456"},
		{key: "tools.exec.pendingMaxOutputChars", value: count(&e.MaxResult, minChars, maxResult), initial: "30000",
			vars: []string{"OPENCLAW_BASH_PENDING_MAX_OUTPUT_CHARS"}},
		{key: "tools.exec.inputWaitIdleMs", value: duration(&e.InputWaitIdle, ms, 0), initial: "15000",
			vars: []string{"OPENCLAW_PROCESS_INPUT_WAIT_IDLE_MS"}},
		// Many clients give up on a call at 60 s.
		{key: "tools.exec.maxYieldMs", value: duration(&e.MaxYield, ms, MinYield), initial: "55000"},
		{key: "tools.exec.maxPollMs", value: duration(&e.MaxPoll, ms, ms), initial: "30000"},
		{key: "tools.exec.killGraceMs", value: duration(&e.KillGrace, ms, 0), initial: "2000"},
		{key: "tools.exec.maxSessions", value: count(&e.MaxSessions, 1, maxCount), initial: "1024"},
		{key: keyWorkdir, value: text(&e.Workdir, ExpandPath)},
		{key: keyShell, value: text(&e.Shell, program)},
		{key: "tools.exec.pathPrepend", value: list(&e.PathPrepend, pathEntry)},
		{key: "tools.exec.loginEnv", value: boolean(&e.LoginEnv), initial: "true"},
		{key: "tools.exec.maskSecrets", value: boolean(&e.MaskSecrets), initial: "true"},
		{key: keyMode, value: text(&e.Mode, oneOf(ModeFull, ModeAllowlist, ModeAsk, ModeDeny)), initial: `"full"`},
		{key: keyAllowlist, value: list(&e.Allowlist, notBlank)},
		{key: keyNode, value: text(&e.Node, verbatim)},
		{key: keyAllow, value: list(&c.Allow, oneOf(tools...))},
		{key: "tools.deny", value: list(&c.Deny, oneOf(tools...))},
		{key: "tools.elevated.enabled", value: boolean(&c.Elevated.Enabled)},
		{key: "tools.elevated.ask", value: boolean(&c.Elevated.Ask), initial: "true"},
		{key: keySandboxMode, value: text(&c.Sandbox.Mode, oneOf(SandboxOff, SandboxWorkspace, SandboxReadOnly)), initial: `"off"`},
		{key: keyWritable, value: list(&c.Sandbox.Writable, ExpandPath)},
		{key: keyNetwork, value: boolean(&c.Sandbox.Network)},
	}
}

// commandOf is the one setting that a node has.
func commandOf(name string, node *Node) setting {
	return setting{key: keyNodes + "." + name + ".command", value: list(&node.Command, verbatim)}
}

// Setting is a value in force and where it came from.
type Setting struct {
	Key, Value string
	Source     string // "default", a flag, the file's path or a variable's name
}

// Settings lists every setting in force.
func (c *Config) Settings() []Setting {
	table := c.table()
	for _, name := range slices.Sorted(maps.Keys(c.Nodes)) {
		table = append(table, commandOf(name, new(c.Nodes[name])))
	}
	settings := make([]Setting, len(table))
	for i, s := range table {
		settings[i] = Setting{Key: s.key, Value: s.show(), Source: "default"}
		if c.given(s.key) {
			settings[i].Source = c.sources[s.key]
		}
	}
	return settings
}

func (c *Config) given(key string) bool { return c.sources[key] != "" }
