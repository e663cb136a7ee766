package e2e

import (
	"context"
	"log/slog"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A connector connects a client library to a server. The client passes the data
// of each log message to s.notified, and its caller returns the library's result.
type connector func(s *server) caller

type caller func(ctx context.Context, tool string, arguments args, meta map[string]any) (any, error)

// An answerer is a user: it returns accept, decline or cancel, and their choice.
type answerer func(question string) (action, choice string)

// mcpGo connects mark3labs/mcp-go's client, and sets s.mcpGo.
func mcpGo(s *server) caller {
	options := []mcpclient.ClientOption{mcpclient.WithProtocolVersion(s.setup.protocol)}
	if s.setup.answer != nil {
		options = append(options, mcpclient.WithElicitationHandler(s.setup.answer))
	}
	s.mcpGo = mcpclient.NewClient(transport.NewIO(s.stdout, s.stdin, nil), options...)
	s.mcpGo.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Method == "notifications/message" {
			s.notified(n.Params.AdditionalFields["data"])
		}
	})
	check(s.t, s.mcpGo.Start(context.Background()))
	var hello mcp.InitializeRequest
	hello.Params.ProtocolVersion, hello.Params.ClientInfo = s.setup.protocol, mcp.Implementation{Name: "e2e", Version: "1"}
	_, err := s.mcpGo.Initialize(s.t.Context(), hello)
	check(s.t, err)

	return func(ctx context.Context, tool string, arguments args, meta map[string]any) (any, error) {
		params := mcp.CallToolParams{Name: tool, Arguments: arguments}
		if meta != nil {
			params.Meta = mcp.NewMetaFromMap(meta)
		}
		return s.mcpGo.CallTool(ctx, mcp.CallToolRequest{Params: params})
	}
}

func (answer answerer) Elicit(_ context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	action, choice := answer(request.Params.Message)
	result := &mcp.ElicitationResult{}
	result.Action, result.Content = mcp.ElicitationResponseAction(action), map[string]any{"answer": choice}
	return result, nil
}

// goSDK connects the official Go SDK's client, and sets s.goSDK. It passes the
// URI of each updated resource to s.updated.
func goSDK(s *server) caller {
	options := &sdk.ClientOptions{
		Logger:                 slog.New(slog.DiscardHandler),
		LoggingMessageHandler:  func(_ context.Context, r *sdk.LoggingMessageRequest) { s.notified(r.Params.Data) }, //nolint:staticcheck // the handshake protocols have it
		ResourceUpdatedHandler: func(_ context.Context, r *sdk.ResourceUpdatedNotificationRequest) { s.updated <- r.Params.URI },
	}
	if s.setup.answer != nil {
		options.ElicitationHandler = func(_ context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			action, choice := s.setup.answer(r.Params.Message)
			return &sdk.ElicitResult{Action: action, Content: map[string]any{"answer": choice}}, nil
		}
	}
	var err error
	s.goSDK, err = sdk.NewClient(&sdk.Implementation{Name: "e2e", Version: "1"}, options).Connect(s.t.Context(),
		&sdk.IOTransport{Reader: s.stdout, Writer: s.stdin}, &sdk.ClientSessionOptions{ProtocolVersion: s.setup.protocol})
	check(s.t, err)

	return func(ctx context.Context, tool string, arguments args, meta map[string]any) (any, error) {
		return s.goSDK.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments, Meta: meta})
	}
}
