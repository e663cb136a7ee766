package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"exec-mcp/notify"
)

func (t *Toolset) addResources(s *server.MCPServer) {
	s.AddResource(mcp.NewResource(notify.EventsURI, "events", mcp.WithMIMEType("application/json"),
		mcp.WithResourceDescription("The latest exits of background commands, oldest first. Subscribe to hear of each."),
	), t.readEvents)
	s.AddResourceTemplate(mcp.NewResourceTemplate(notify.SessionURIPrefix+"{id}", "session", mcp.WithTemplateMIMEType("text/plain"),
		mcp.WithTemplateDescription("A session's status and the end of its log. Subscribe to hear of its exit."),
	), t.readSession)
}

func (t *Toolset) readEvents(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	events, err := json.Marshal(t.Notifier.Recent(t.newCall(ctx).agent))
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: request.Params.URI, MIMEType: "application/json", Text: string(events)}}, err
}

// readSession does not count as seeing an exit: a client may read a resource
// without showing it to the model.
func (t *Toolset) readSession(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	c := t.newCall(ctx)
	c.yield()
	s, err := t.Sessions.Get(c.agent, strings.TrimPrefix(request.Params.URI, notify.SessionURIPrefix))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", server.ErrResourceNotFound, err)
	}
	result, err := c.runWhere(ctx, s, &processCall{
		processArgs: processArgs{Action: "log", SessionID: s.ID, Limit: defaultPage}, action: actions()["log"],
	})
	if err != nil {
		return nil, err
	}
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: request.Params.URI, MIMEType: "text/plain", Text: result.text()}}, nil
}
