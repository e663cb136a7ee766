package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"text/tabwriter"

	"exec-mcp/config"
	"exec-mcp/internal/control"
	"exec-mcp/sessions"
)

// dial parses the command line and connects to this user's servers.
func (in invocation) dial(operandNames ...string) (control.Servers, []string, error) {
	operands, err := in.parse(operandNames...)
	if err != nil {
		return nil, nil, err
	}
	servers, err := control.Dial(config.RuntimeDir())
	return servers, operands, err
}

func ps(_ context.Context, in invocation) error {
	asJSON := in.flags.Bool("json", false, "")
	servers, _, err := in.dial()
	if err != nil {
		return err
	}
	defer servers.Close()
	found, err := servers.List()
	switch {
	case *asJSON:
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return cmp.Or(encoder.Encode(append([]control.Session{}, found...)), err)
	case len(found) == 0:
		fmt.Printf("No sessions, in %s.\n", count(len(servers), "server"))
	default:
		printSessions(os.Stdout, found)
	}
	return err
}

func printSessions(w io.Writer, found []control.Session) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTATUS\tTIME\tPID\tSERVER\tNODE\tNAME")
	for _, s := range found {
		server := strconv.Itoa(s.Server)
		if s.Draining {
			server += " (draining)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%s\t%s\n",
			s.SessionID, status(s.Info), sessions.Span(s.RuntimeMs), s.PID, server, cmp.Or(s.Node, "-"), s.Name)
	}
	_ = table.Flush() // nothing else can be said if this fails
}

func status(info sessions.Info) string {
	switch {
	case info.SecretPrompt:
		return "wants a password"
	case info.AtPrompt:
		return "at a prompt"
	}
	info.DurationMs, info.Reason = 0, "" // TIME has the one, and the other is long
	if info.TimedOut {
		return "timed out"
	}
	return info.Summary()
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
