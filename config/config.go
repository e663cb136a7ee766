// Package config holds the server's settings. Flags win over the file, the
// file over variables, and variables over defaults.
package config

import (
	"slices"
	"time"
)

// Config is the validated settings in force.
type Config struct {
	Exec     Exec
	Allow    []string // tool names; empty allows all
	Deny     []string
	Elevated Elevated
	Sandbox  Sandbox
	Nodes    map[string]Node

	// Path is the config file that was read, or else the one that would be.
	Path string

	sources map[string]string // by key, for what was not left at its default
}

// Exec is the settings under tools.exec.
type Exec struct {
	Yield         time.Duration // backgroundMs, held between MinYield and MaxYield
	Timeout       time.Duration // timeoutSec; 0 is none
	Cleanup       time.Duration
	InputWaitIdle time.Duration
	MaxYield      time.Duration
	MaxPoll       time.Duration
	KillGrace     time.Duration

	NotifyOnExit             bool
	NotifyOnExitEmptySuccess bool

	MaxOutput      int // bytes kept for a session
	MaxTotalOutput int // bytes kept for all sessions
	MaxResult      int // pendingMaxOutputChars
	MaxSessions    int

	Workdir     string // absolute
	Shell       string // absolute
	PathPrepend []string
	LoginEnv    bool
	MaskSecrets bool

	Mode      Mode
	Allowlist []string
	Node      string // where commands run by default; empty is this machine
}

// MinYield is the shortest wait before a command goes to the background.
const MinYield = 10 * time.Millisecond

// Mode says which commands may run.
type Mode string

// The values of tools.exec.mode.
const (
	ModeFull      Mode = "full"
	ModeAllowlist Mode = "allowlist"
	ModeAsk       Mode = "ask"
	ModeDeny      Mode = "deny"
)

// Elevated says whether a call may leave the sandbox.
type Elevated struct {
	Enabled bool
	Ask     bool
}

// Sandbox says what commands can reach.
type Sandbox struct {
	Mode     SandboxMode
	Writable []string // absolute
	Network  bool
}

// SandboxMode says where commands can write.
type SandboxMode string

// The values of sandbox.mode.
const (
	SandboxOff       SandboxMode = "off"
	SandboxWorkspace SandboxMode = "workspace"
	SandboxReadOnly  SandboxMode = "read-only"
)

// Node is another exec-mcp, reached on the stdio of Command.
type Node struct {
	Command []string
}

// Offers reports whether tools.allow and tools.deny leave the tool available.
func (c *Config) Offers(tool string) bool {
	return !slices.Contains(c.Deny, tool) && (len(c.Allow) == 0 || slices.Contains(c.Allow, tool))
}
