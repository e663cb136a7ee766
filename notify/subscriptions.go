package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"exec-mcp/internal/transport"
	"exec-mcp/sessions"
)

// The resources that an exit changes.
const (
	EventsURI        = "exec://events"
	SessionURIPrefix = "exec://sessions/"
)

type subscription struct {
	agent, uri string
	listenID   string // of the subscriptions/listen request; empty under the handshake protocols
}

// A tagged message names the listen request that it belongs to.
type tagged struct {
	Meta map[string]json.RawMessage `json:"_meta,omitempty"`
}

func tag(listenID string) tagged {
	if listenID == "" {
		return tagged{}
	}
	return tagged{map[string]json.RawMessage{mcp.MetaKeySubscriptionID: json.RawMessage(listenID)}}
}

// announced reports whether an exit can change the resource.
func announced(uri string) bool { return uri == EventsURI || strings.HasPrefix(uri, SessionURIPrefix) }

func (n *Notifier) subscriptionOption() server.ServerOption {
	n.conn.Handle(string(mcp.MethodResourcesSubscribe), withSubscription(n.subscribe))
	n.conn.Handle(string(mcp.MethodResourcesUnsubscribe), withSubscription(n.unsubscribe))
	n.conn.Handle(string(mcp.MethodSubscriptionsListen), n.listen)
	return server.WithResourceCapabilities(true, false)
}

// NotFound is the error for a resource that is not there. Its code changed with
// the stateless protocol.
func NotFound(r *transport.Request, why string) error {
	if r.Modern() {
		return transport.Error{Code: mcp.INVALID_PARAMS, Message: why}
	}
	return transport.Error{Code: mcp.RESOURCE_NOT_FOUND, Message: why}
}

// ResourceOf returns the URI that a request names, if it is of a kind served here.
func ResourceOf(r *transport.Request) (string, error) {
	var params struct {
		URI string `json:"uri"`
	}
	if err := r.Params(&params); err != nil {
		return "", err
	}
	if !announced(params.URI) {
		return "", NotFound(r, fmt.Sprintf("no resource %.80q: there are %s and %s{id}", params.URI, EventsURI, SessionURIPrefix))
	}
	return params.URI, nil
}

func withSubscription(change func(subscription)) transport.Handler {
	return func(_ context.Context, r *transport.Request) (any, error) {
		if r.Modern() {
			return nil, transport.Error{Code: mcp.METHOD_NOT_FOUND, Message: "this protocol version uses subscriptions/listen"}
		}
		uri, err := ResourceOf(r)
		if err != nil {
			return nil, err
		}
		change(subscription{agent: r.Agent(), uri: uri})
		return mcp.EmptyResult{}, nil
	}
}

// listen holds subscriptions for as long as its request lasts.
func (n *Notifier) listen(ctx context.Context, r *transport.Request) (any, error) {
	if !r.Modern() {
		return nil, transport.Error{Code: mcp.METHOD_NOT_FOUND, Message: "this protocol version uses resources/subscribe"}
	}
	var params struct {
		Notifications mcp.SubscriptionFilter `json:"notifications"`
	}
	if err := r.Params(&params); err != nil {
		return nil, err
	}
	// Only what can be sent is acknowledged. No list ever changes.
	uris := slices.DeleteFunc(params.Notifications.ResourceSubscriptions, func(uri string) bool { return !announced(uri) })

	// The acknowledgement must come first, and miss no exit after it.
	n.updating.Lock()
	for _, uri := range uris {
		s := subscription{agent: r.Agent(), uri: uri, listenID: string(r.ID)}
		n.subscribe(s)
		defer n.unsubscribe(s)
	}
	n.conn.Notify(string(mcp.MethodNotificationSubscriptionsAcknowledged), struct {
		tagged
		Notifications mcp.SubscriptionFilter `json:"notifications"`
	}{tag(string(r.ID)), mcp.SubscriptionFilter{ResourceSubscriptions: uris}})
	n.updating.Unlock()

	r.Yield()
	<-ctx.Done()
	return nil, ctx.Err()
}

func (n *Notifier) subscribe(s subscription) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.subscriptions[s] = true
}

func (n *Notifier) unsubscribe(s subscription) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.subscriptions, s)
}

func (n *Notifier) pushUpdates(event sessions.Event) {
	n.updating.Lock()
	defer n.updating.Unlock()
	n.mu.Lock()
	subscriptions := slices.Collect(maps.Keys(n.subscriptions))
	n.mu.Unlock()
	for _, s := range subscriptions {
		if s.agent == event.Agent && (s.uri == EventsURI && !event.Quiet || s.uri == SessionURIPrefix+event.SessionID) {
			n.conn.Notify(mcp.MethodNotificationResourceUpdated, struct {
				tagged
				URI string `json:"uri"`
			}{tag(s.listenID), s.uri})
		}
	}
}
