package cli

import (
	"context"
	"fmt"
	"os"
	"time"
)

func drain(ctx context.Context, in invocation) error {
	timeout := in.flags.Duration("timeout", 30*time.Second, "")
	servers, _, err := in.dial()
	if err != nil {
		return err
	}
	defer servers.Close()
	ctx, cancel := context.WithTimeout(ctx, *timeout)
	defer cancel()

	running, err := servers.Drain(ctx)
	if err != nil {
		return err
	}
	if len(running) > 0 {
		for i := range running {
			running[i].Draining = false // no longer
		}
		printSessions(os.Stdout, running)
		return fmt.Errorf("%s still running; the servers take commands again", count(len(running), "command"))
	}
	fmt.Printf("Drained %s: no command is running. Restart now, or run `exec-mcp resume`.\n", count(len(servers), "server"))
	return nil
}

func resume(_ context.Context, in invocation) error {
	servers, _, err := in.dial()
	if err != nil {
		return err
	}
	defer servers.Close()
	if err := servers.Resume(); err != nil {
		return err
	}
	fmt.Printf("Resumed %s.\n", count(len(servers), "server"))
	return nil
}
