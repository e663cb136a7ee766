package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"exec-mcp/config"
	"exec-mcp/internal/install"
	"exec-mcp/internal/node"
	"exec-mcp/internal/policy"
	"exec-mcp/internal/sandbox"
	"exec-mcp/internal/shell"
	"exec-mcp/ptyio"
	"exec-mcp/sessions"
)

// checkWait is far more than a trivial command needs.
const checkWait = 5 * time.Second

// A checkup tries each part of the server on this machine, as configured.
type checkup struct {
	cfg      *config.Config
	runner   *shell.Runner
	manager  *sessions.Manager
	failures int
}

func doctor(ctx context.Context, in invocation) error {
	flags := in.serverFlags()
	if _, err := in.parse(); err != nil {
		return err
	}
	cfg, err := config.Load(flags.Flags)
	if err != nil {
		return err
	}
	fmt.Printf("exec-mcp %s\n\n", in.version)
	printSettings(cfg)

	c := &checkup{cfg: cfg, manager: sessions.NewManager(cfg.Exec, nil, func(sessions.Event) {})}
	box, boxErr := sandbox.New(cfg)
	if box != nil {
		defer box.Close()
	}
	c.runner = shell.NewRunner(cfg.Exec, box)
	c.checkSetup()
	// What needs a working shell is left out without one: its mends would mislead.
	if c.checkPipe(ctx) {
		c.checkTerminal(ctx)
		c.checkSandbox(ctx, boxErr)
	}
	c.checkNodes(ctx)

	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if c.failures > 0 {
		return errors.New(count(c.failures, "check") + " failed")
	}
	return nil
}

func printSettings(cfg *config.Config) {
	if _, err := os.Stat(cfg.Path); err != nil {
		fmt.Printf("No config file; one would be read from %s\n\n", cfg.Path)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SETTING\tFROM\tVALUE")
	for _, setting := range cfg.Settings() {
		fmt.Fprintf(table, "%s\t%s\t%s\n", setting.Key, setting.Source, setting.Value)
	}
	fmt.Fprintln(table)
	_ = table.Flush() // the checks are worth running all the same
}

func (c *checkup) report(what, finding string, err error, mend string) (passed bool) {
	switch {
	case err == nil:
		fmt.Printf("ok    %s: %s\n", what, finding)
	case !errors.Is(err, context.Canceled):
		c.failures++
		fmt.Printf("FAIL  %s: %v\n      To mend: %s.\n", what, err, mend)
	}
	return err == nil
}

func (c *checkup) checkSetup() {
	_, err := policy.New(c.cfg)
	c.report("policy", "mode "+string(c.cfg.Exec.Mode), err, "correct tools.exec.allowlist")

	env, err := c.runner.Environment()
	c.report("shell", c.cfg.Exec.Shell+", with PATH="+env["PATH"], err,
		"make the shell's rc files finish within 3 s without asking anything, or set tools.exec.loginEnv to false")

	if err = config.CheckPrivateDir(config.RuntimeDir()); errors.Is(err, fs.ErrNotExist) {
		err = nil // the first server makes it
	}
	c.report("control sockets", "in "+config.RuntimeDir(), err,
		"set EXEC_MCP_RUNTIME_DIR, for the server and your terminal alike, to a folder of your own; ps, attach and drain need it")
}

func (c *checkup) checkPipe(ctx context.Context) (passed bool) {
	return c.report("pipe", "a command ran", c.expect(ctx, shell.Command{Text: "echo ok"}, "ok\n"),
		"set tools.exec.shell to a working shell, and tools.exec.workdir to a folder that you can enter")
}

func (c *checkup) checkTerminal(ctx context.Context) {
	size := &ptyio.Size{Cols: sessions.DefaultCols, Rows: sessions.DefaultRows}
	err := c.expect(ctx, shell.Command{Text: "test -t 0 && echo ok", Terminal: size}, "ok\n")
	if !c.report("terminal", "a command ran", err, "check that /dev/ptmx can be opened, and that terminals have not run out") {
		return
	}
	c.report("prompts", "one was noticed", c.try(ctx, shell.Command{Text: "printf 'Name: '; read name", Terminal: size},
		func(s *sessions.Session) error {
			if !s.InputState().AtPrompt {
				return errors.New("a command blocked on its input went unnoticed")
			}
			return nil
		}), "mount /proc without hidepid; until then, wait with waitFor")
}

// checkSandbox is given the error, if any, from setting the sandbox up.
func (c *checkup) checkSandbox(ctx context.Context, err error) {
	if c.cfg.Sandbox.Mode == config.SandboxOff {
		return
	}
	if err == nil {
		err = c.expect(ctx, shell.Command{Text: "echo ok", Sandboxed: true}, "ok\n")
	}
	c.report("sandbox", "a command ran in mode "+string(c.cfg.Sandbox.Mode), err,
		"give --workdir a project folder; on Linux, install bubblewrap and allow unprivileged user namespaces")
}

func (c *checkup) checkNodes(ctx context.Context) {
	nodes := node.New(c.cfg.Nodes, c.runner.StartProgram)
	for _, name := range slices.Sorted(maps.Keys(c.cfg.Nodes)) {
		_, err := nodes.Open(ctx, name)
		c.report("node "+name, "exec-mcp answered", err,
			"run `"+install.ShellLine(c.cfg.Nodes[name].Command)+"` by hand: it must start exec-mcp without asking anything")
	}
}

func (c *checkup) expect(ctx context.Context, command shell.Command, want string) error {
	return c.try(ctx, command, func(s *sessions.Session) error {
		if got := s.Log().Tail(1000); got != want {
			return fmt.Errorf("%q %s, and printed %q", command.Text, s.State().Summary(), strings.TrimSpace(got))
		}
		return nil
	})
}

// try runs a command until it ends or prompts, and has the session judged.
func (c *checkup) try(ctx context.Context, command shell.Command, judge func(*sessions.Session) error) error {
	command.Dir = c.cfg.Exec.Workdir
	var spec sessions.Spec
	spec.Pool, spec.Job = c.runner.Prepare(command)
	s, err := c.manager.Start(spec)
	if err != nil {
		return err
	}
	defer s.Remove()
	if err := s.Wait(ctx, checkWait, nil); err != nil {
		return err
	}
	return judge(s)
}
