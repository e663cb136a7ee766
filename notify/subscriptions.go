package notify

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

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

func (n *Notifier) subscriptionOptions() []server.ServerOption {
	hooks := &server.Hooks{}
	hooks.AddAfterSubscribe(func(ctx context.Context, _ any, request *mcp.SubscribeRequest, _ *mcp.EmptyResult) {
		n.subscribe(subscription{agent: transport.RequestOf(ctx).Agent(), uri: request.Params.URI})
	})
	hooks.AddAfterUnsubscribe(func(ctx context.Context, _ any, request *mcp.UnsubscribeRequest, _ *mcp.EmptyResult) {
		n.unsubscribe(subscription{agent: transport.RequestOf(ctx).Agent(), uri: request.Params.URI})
	})
	n.conn.Handle(string(mcp.MethodSubscriptionsListen), n.listen)
	return []server.ServerOption{server.WithHooks(hooks), server.WithResourceCapabilities(true, false)}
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
	uris := params.Notifications.ResourceSubscriptions // no list ever changes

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
