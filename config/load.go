package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A finished session is kept long enough to be read, and not for days.
const (
	minCleanup = time.Minute
	maxCleanup = 3 * time.Hour
)

// Flags is what the command line says. An empty field is unset.
type Flags struct{ Config, Workdir, Sandbox string }

// Register defines the flags on a set.
func (f *Flags) Register(set *flag.FlagSet) {
	set.StringVar(&f.Config, "config", "", "")
	set.StringVar(&f.Workdir, "workdir", "", "")
	set.StringVar(&f.Sandbox, "sandbox", "", "")
}

// Load gathers the settings and checks them. Its error names the key, where
// the value came from, and the mend.
func Load(f Flags) (*Config, error) {
	c := &Config{Nodes: map[string]Node{}, sources: map[string]string{}}
	steps := []func() error{
		c.applyDefaults,
		c.applyVariables,
		func() error { return c.applyFile(cmp.Or(f.Config, os.Getenv("EXEC_MCP_CONFIG"))) },
		func() error { return c.applyFlag("--workdir", keyWorkdir, f.Workdir) },
		func() error { return c.applyFlag("--sandbox", keySandboxMode, f.Sandbox) },
		c.settleWorkdir,
		c.settleShell,
		c.checkAgreement,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	c.Exec.Yield = min(max(c.Exec.Yield, MinYield), c.Exec.MaxYield)
	c.Exec.Cleanup = min(max(c.Exec.Cleanup, minCleanup), maxCleanup)
	return c, nil
}

func (c *Config) apply(s setting, raw []byte, source, base string) error {
	if err := s.set(raw, base); err != nil {
		return fmt.Errorf("%s: %w", s.key, err)
	}
	c.sources[s.key] = source
	return nil
}

func (c *Config) applyDefaults() error {
	for _, s := range c.table() {
		if s.initial == "" {
			continue
		}
		if err := c.apply(s, []byte(s.initial), "", ""); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) applyVariables() error {
	for _, s := range c.table() {
		for _, name := range s.vars {
			raw := os.Getenv(name)
			if raw == "" {
				continue
			}
			if err := c.apply(s, []byte(raw), name, ""); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

// applyFile reads the named file, which must exist, or else the usual one.
func (c *Config) applyFile(named string) (err error) {
	if named != "" {
		if c.Path, err = ExpandPath(named, ""); err != nil {
			return err
		}
		return c.readFile()
	}
	if dir, err := os.UserConfigDir(); err == nil {
		c.Path = filepath.Join(dir, "exec-mcp", "config.json")
	}
	// Lstat, so that a dangling link is an error and not a silent default.
	if _, err := os.Lstat(c.Path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return c.readFile()
}

func (c *Config) applyFlag(flag, key, arg string) error {
	if arg == "" {
		return nil
	}
	table := c.table()
	s := table[slices.IndexFunc(table, func(s setting) bool { return s.key == key })]
	raw, _ := json.Marshal(arg) // a string always encodes
	if err := c.apply(s, raw, flag, ""); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

func (c *Config) settleWorkdir() (err error) {
	if !c.given(keyWorkdir) {
		if c.Exec.Workdir, err = defaultWorkdir(); err != nil {
			return fmt.Errorf("no folder to run commands in (%w); pass --workdir", err)
		}
		return nil
	}
	info, err := os.Stat(c.Exec.Workdir)
	if err != nil {
		return c.fault(keyWorkdir, "cannot use %q (%w); create the folder or name another", c.Exec.Workdir, errors.Unwrap(err))
	}
	if !info.IsDir() {
		return c.fault(keyWorkdir, "%q is not a folder", c.Exec.Workdir)
	}
	return nil
}

// settleShell passes over a $SHELL such as fish, since models write for bash.
func (c *Config) settleShell() (err error) {
	if c.given(keyShell) {
		return nil
	}
	own := os.Getenv("SHELL")
	if name := filepath.Base(own); name == "bash" || name == "zsh" {
		if c.Exec.Shell, err = program(own, ""); err == nil {
			c.sources[keyShell] = "SHELL"
			return nil
		}
	}
	for _, name := range []string{"bash", "/bin/bash", "sh", "/bin/sh"} {
		if c.Exec.Shell, err = program(name, ""); err == nil {
			return nil
		}
	}
	return fmt.Errorf("found neither bash nor sh; set %s", keyShell)
}

// checkAgreement refuses settings that refer to nothing, and restrictions
// that would have no effect.
func (c *Config) checkAgreement() error {
	const needsSandbox = `restricts nothing without a sandbox; set sandbox.mode to "workspace", or to "off" if that is meant`
	_, nodeExists := c.Nodes[c.Exec.Node]
	switch {
	case c.Exec.Node != "" && !nodeExists:
		return c.fault(keyNode, "%q is not among the nodes [%s]; add it under nodes", c.Exec.Node, quoted(slices.Sorted(maps.Keys(c.Nodes))))
	case c.given(keyAllow) && len(c.Allow) == 0:
		return c.fault(keyAllow, "an empty list could mean all tools or none; name the tools, or remove the key to allow all")
	case c.given(keyAllowlist) && !c.given(keyMode):
		return c.fault(keyAllowlist, `restricts nothing by itself; set %s to "allowlist" or "ask", or to "full" if that is meant`, keyMode)
	case c.given(keyWritable) && !c.given(keySandboxMode):
		return c.fault(keyWritable, needsSandbox)
	case c.given(keyNetwork) && !c.Sandbox.Network && !c.given(keySandboxMode):
		return c.fault(keyNetwork, needsSandbox)
	}
	return nil
}

func (c *Config) fault(key, format string, args ...any) error {
	return fmt.Errorf("%s: %s: %w", c.sources[key], key, fmt.Errorf(format, args...))
}
