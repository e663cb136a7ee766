// Package install registers this program with an MCP client.
package install

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"exec-mcp/config"
)

const usage = `Usage: exec-mcp install CLIENT [flags]

For claude-desktop and cursor, edits the client's settings file.
For claude-code, codex, gemini and vscode, prints the command to run.

  --print          show what would be written, and change nothing
  --remove         take exec-mcp out of the client
  --workdir DIR    have the server run commands in DIR
  --sandbox MODE   have it use a sandbox: off, workspace or read-only
  --config FILE    have it read its settings from FILE
`

// A UsageError is a mistake on the command line.
type UsageError struct{ error }

type request struct {
	name string
	client
	print, remove bool
	server        config.Flags
}

// Run carries out "exec-mcp install", given the arguments after that word.
// For -h it prints the usage and returns flag.ErrHelp.
func Run(args []string, stdout io.Writer) error {
	r, err := parse(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(stdout, usage)
		return err
	}
	if err != nil {
		return UsageError{fmt.Errorf("%w (see exec-mcp install --help)", err)}
	}
	if r.remove {
		return r.unregister(stdout)
	}
	return r.register(stdout)
}

func parse(args []string) (r request, err error) {
	flags := flag.NewFlagSet("install", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&r.print, "print", false, "")
	flags.BoolVar(&r.remove, "remove", false, "")
	r.server.Register(flags)

	var names []string
	for err = flags.Parse(args); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		names = append(names, flags.Arg(0))
	}
	if err != nil {
		return r, err
	}
	known := slices.Sorted(maps.Keys(clients()))
	if len(names) != 1 {
		return r, fmt.Errorf("name one client: %s", strings.Join(known, ", "))
	}
	if !slices.Contains(known, names[0]) {
		return r, fmt.Errorf("unknown client %q: %s", names[0], config.Suggest(names[0], known))
	}
	r.name, r.client = names[0], clients()[names[0]]
	return r, nil
}

// serverCommand is what the client will run. Settings are checked now, since
// clients tend to hide why a server did not start.
func (r request) serverCommand() ([]string, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cfg, err := config.Load(r.server)
	if err != nil {
		return nil, err
	}
	argv := []string{program}
	if r.textOnly {
		argv = append(argv, "--text-only")
	}
	if r.server.Workdir != "" {
		argv = append(argv, "--workdir", cfg.Exec.Workdir)
	}
	if r.server.Sandbox != "" {
		argv = append(argv, "--sandbox", r.server.Sandbox)
	}
	if r.server.Config != "" || foundByVariable(cfg.Path) {
		argv = append(argv, "--config", cfg.Path)
	}
	return argv, nil
}

// foundByVariable reports whether the server would miss this config file once
// the client has stripped its environment.
func foundByVariable(path string) bool {
	_, err := os.Stat(path)
	return err == nil && (os.Getenv("EXEC_MCP_CONFIG") != "" || os.Getenv("XDG_CONFIG_HOME") != "")
}

func (r request) register(stdout io.Writer) error {
	argv, err := r.serverCommand()
	if err != nil {
		return err
	}
	if r.add != nil {
		fmt.Fprintln(stdout, ShellLine(r.add(argv)))
		return nil
	}
	file, err := r.open()
	if err != nil {
		return err
	}
	if r.print {
		// Only our entry is shown, as the others may hold tokens.
		file.root = emptyRoot()
	}
	old, err := file.register(argv, r.typed)
	switch {
	case err != nil:
		return err
	case r.print:
		fmt.Fprintf(stdout, "// Would be merged into %s\n%s", file.path, file.root.Pack())
		return nil
	case slices.Equal(old, argv):
		fmt.Fprintf(stdout, "Already in %s\n", file.path)
		return nil
	}
	if err := file.save(); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Registered in %s\n  now: %s\n", file.path, ShellLine(argv))
	if old != nil {
		fmt.Fprintf(stdout, "  was: %s\n", ShellLine(old))
	}
	fmt.Fprintf(stdout, "Quit and reopen %s to use it.\n", r.name)
	return nil
}

func (r request) unregister(stdout io.Writer) error {
	if r.add != nil {
		fmt.Fprintln(stdout, r.undo)
		return nil
	}
	file, err := r.open()
	if err != nil {
		return err
	}
	found, err := file.unregister()
	switch {
	case err != nil:
		return err
	case !found:
		fmt.Fprintf(stdout, "Not in %s\n", file.path)
	case r.print:
		fmt.Fprintf(stdout, "Would remove %s from %s\n", serverName, file.path)
	default:
		if err := file.save(); err != nil {
			return err
		}
		fmt.Fprintf(stdout, "Removed %s from %s\n", serverName, file.path)
	}
	return nil
}
