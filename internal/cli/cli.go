// Package cli is the command line: the server, and the commands for people.
package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"exec-mcp/config"
	"exec-mcp/internal/install"
)

const usage = `exec-mcp gives an AI agent a shell, as an MCP server on stdio.

Usage:
  exec-mcp [flags]                  serve; an MCP client runs this
  exec-mcp install CLIENT           register with a client; see install --help
  exec-mcp doctor [flags]           check the settings and run real commands
  exec-mcp ps [--json]              list the sessions of your servers
  exec-mcp attach ID [--read-only]  watch a session and type into it
  exec-mcp drain [--timeout 30s]    refuse new commands, wait for the rest
  exec-mcp resume                   undo drain

Flags:
  --config FILE    settings, in JSON5
  --workdir DIR    where commands run, and the sandbox's workspace
  --sandbox MODE   off, workspace or read-only
  --text-only      leave structuredContent out of results
  --channel        wake Claude Code when a background command ends
  --version        print the version
  --help           print this
`

// An invocation is one run of a command.
type invocation struct {
	version string
	args    []string
	flags   *flag.FlagSet
}

// A usageError is a mistake on the command line.
type usageError struct{ error }

var commands = map[string]func(context.Context, invocation) error{
	"install": func(_ context.Context, in invocation) error { return install.Run(in.args, os.Stdout) },
	"doctor":  doctor,
	"ps":      ps,
	"attach":  attach,
	"drain":   drain,
	"resume":  resume,
}

// Main runs the command that args name, and returns the exit code.
func Main(version string, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	// A write to a closed stdout then fails, and the command ends in good order.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	err := run(ctx, invocation{version: cmp.Or(version, moduleVersion()), args: args})
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp):
		return 0
	case errors.As(err, new(usageError)):
		fmt.Fprintf(os.Stderr, "exec-mcp: %v\nRun `exec-mcp --help` for usage.\n", err)
		return 2
	}
	fmt.Fprintln(os.Stderr, "exec-mcp:", err)
	if errors.As(err, new(install.UsageError)) {
		return 2
	}
	return 1
}

func run(ctx context.Context, in invocation) error {
	in.flags = flag.NewFlagSet("exec-mcp", flag.ContinueOnError)
	in.flags.SetOutput(io.Discard)
	if len(in.args) == 0 || strings.HasPrefix(in.args[0], "-") {
		return serve(ctx, in)
	}
	name := in.args[0]
	if name == "help" || name == "version" {
		in.args = slices.Concat(in.args[1:], []string{"--" + name})
		return run(ctx, in)
	}
	command := commands[name]
	if command == nil {
		return usageError{fmt.Errorf("unknown command %q: %s", name, config.Suggest(name, slices.Sorted(maps.Keys(commands))))}
	}
	in.args = in.args[1:]
	return command(ctx, in)
}

// parse reads the flags, before or after the operands that are named.
func (in invocation) parse(operandNames ...string) (operands []string, err error) {
	for rest := in.args; ; rest = in.flags.Args()[1:] {
		if err := in.flags.Parse(rest); errors.Is(err, flag.ErrHelp) {
			fmt.Print(usage)
			return nil, err
		} else if err != nil {
			return nil, usageError{err}
		}
		if in.flags.NArg() == 0 {
			break
		}
		operands = append(operands, in.flags.Arg(0))
	}
	switch {
	case len(operands) > len(operandNames):
		return nil, usageError{fmt.Errorf("unexpected argument %q", operands[len(operandNames)])}
	case len(operands) < len(operandNames):
		return nil, usageError{errors.New("missing " + operandNames[len(operands)])}
	}
	return operands, nil
}

// serverFlags is what a client passes. Doctor takes the same, so they can be pasted.
type serverFlags struct {
	config.Flags
	textOnly, channel bool
}

func (in invocation) serverFlags() *serverFlags {
	var flags serverFlags
	in.flags.BoolVar(&flags.textOnly, "text-only", false, "")
	in.flags.BoolVar(&flags.channel, "channel", false, "")
	flags.Register(in.flags)
	return &flags
}

func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "devel")
	}
	return "devel"
}
