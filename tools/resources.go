package tools

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"exec-mcp/internal/transport"
	"exec-mcp/notify"
)

const eventsType, sessionType = "application/json", "text/plain"

// addResources has the library only list them: it would report a session that
// has expired as an internal error.
func (t *Toolset) addResources(s *server.MCPServer) {
	s.AddResource(mcp.NewResource(notify.EventsURI, "events", mcp.WithMIMEType(eventsType),
		mcp.WithResourceDescription("The latest exits of background commands, oldest first. Subscribe to hear of each."),
	), nil)
	s.AddResourceTemplate(mcp.NewResourceTemplate(notify.SessionURIPrefix+"{id}", "session", mcp.WithTemplateMIMEType(sessionType),
		mcp.WithTemplateDescription("A session's status and the end of its log. Subscribe to hear of its exit."),
	), nil)
	t.Conn.Handle(string(mcp.MethodResourcesRead), t.readResource)
}

func (t *Toolset) readResource(ctx context.Context, r *transport.Request) (any, error) {
	uri, err := notify.ResourceOf(r)
	if err != nil {
		return nil, err
	}
	contents := mcp.TextResourceContents{URI: uri}
	if id, ok := strings.CutPrefix(uri, notify.SessionURIPrefix); ok {
		contents.MIMEType = sessionType
		contents.Text, err = t.newCall(ctx).readSession(ctx, id)
	} else {
		contents.MIMEType = eventsType
		contents.Text, err = t.newCall(ctx).readEvents()
	}
	result := mcp.ReadResourceResult{Contents: []mcp.ResourceContents{contents}}
	if r.Modern() {
		result.ResultType = mcp.ResultTypeComplete
		result.SetCacheHints(0, mcp.CacheScopePrivate)
	}
	return result, err
}

func (c *call) readEvents() (string, error) {
	events, err := json.Marshal(c.Notifier.Recent(c.agent))
	return string(events), err
}

// readSession does not count as seeing an exit: a client may read a resource
// without showing it to the model.
func (c *call) readSession(ctx context.Context, id string) (string, error) {
	c.yield()
	s, err := c.Sessions.Get(c.agent, id)
	if err != nil {
		return "", notify.NotFound(c.request, err.Error())
	}
	result, err := c.runWhere(ctx, s, &processCall{processArgs: processArgs{Action: "log", SessionID: s.ID}, action: actions()["log"]})
	if err != nil {
		return "", err
	}
	return result.text(), nil
}
