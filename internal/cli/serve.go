package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/mark3labs/mcp-go/server"
	"github.com/rs/zerolog"
	xterm "golang.org/x/term"

	"exec-mcp/config"
	"exec-mcp/internal/control"
	"exec-mcp/internal/node"
	"exec-mcp/internal/policy"
	"exec-mcp/internal/sandbox"
	"exec-mcp/internal/secret"
	"exec-mcp/internal/shell"
	"exec-mcp/internal/transport"
	"exec-mcp/notify"
	"exec-mcp/sessions"
	"exec-mcp/tools"
)

const startedByHand = `exec-mcp is waiting for an MCP client to send JSON-RPC on stdin. Clients start it
themselves: see "exec-mcp install --help", or "exec-mcp --help". Ctrl-C quits.`

// serve runs the server. It need not wait for any command when it returns: each
// keeper ends its own once this process has gone.
func serve(ctx context.Context, in invocation) error {
	flags := in.serverFlags()
	version := in.flags.Bool("version", false, "")
	if _, err := in.parse(); err != nil {
		return err
	}
	if *version {
		fmt.Println("exec-mcp", in.version)
		return nil
	}
	cfg, err := config.Load(flags.Flags)
	if err != nil {
		return err
	}
	t := &tools.Toolset{Config: cfg, AttachCommand: attachCommand(), TextOnly: flags.textOnly}
	if t.Policy, err = policy.New(cfg); err != nil {
		return err
	}
	if cfg.Exec.MaskSecrets {
		t.Secrets = secret.FromEnviron(os.Environ())
	}

	log := zerolog.New(os.Stderr).With().Timestamp().Logger()
	t.Conn = transport.New(os.Stdin, os.Stdout, log)
	t.Conn.AnswerTimeout = policy.AnswerTimeout
	t.Notifier = notify.New(t.Conn, flags.channel)
	t.Tasks = notify.NewTasks(t.Conn, cfg.Exec.Cleanup)
	t.Sessions = sessions.NewManager(cfg.Exec, t.Secrets, t.Notifier.Add)
	if socket, err := control.Listen(config.RuntimeDir(), t.Sessions); err != nil {
		log.Warn().Err(err).Msg("ps, attach and drain will not reach this server")
	} else {
		defer socket.Close()
	}

	if t.Sandbox, err = sandbox.New(cfg); err != nil {
		return err
	} else if t.Sandbox != nil {
		defer t.Sandbox.Close()
	}
	t.Runner = shell.NewRunner(cfg.Exec, t.Sandbox)
	t.Nodes = node.New(cfg.Nodes, t.Runner.StartProgram)
	go func() { // so that the first command need not wait for it
		if _, err := t.Runner.Environment(); err != nil {
			log.Warn().Err(err).Msg("commands will lack the login shell's variables")
		}
	}()

	options := append(t.Notifier.Options(), server.WithToolCapabilities(false), server.WithInstructions(t.Instructions()))
	mcpServer := server.NewMCPServer("exec-mcp", in.version, append(options, t.Tasks.Options()...)...)
	t.Register(mcpServer)
	if xterm.IsTerminal(int(os.Stdin.Fd())) {
		fmt.Fprintln(os.Stderr, startedByHand)
	}
	return t.Conn.Serve(ctx, mcpServer)
}
