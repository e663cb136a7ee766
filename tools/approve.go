package tools

import (
	"context"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"exec-mcp/internal/policy"
)

// The names of the one question in a result, and of the one field in its form.
const questionID, answerField = "approval", "answer"

// A question ends a call until the user has answered. The call then comes again
// with the ticket: from the client under 2026-07-28, else from the library.
type question struct{ text, ticket string }

func (*question) Error() string { return "the user must approve this call" }

func (q *question) result() *mcp.CallToolResult {
	form := schema{Type: "object", Required: []string{answerField}, Properties: properties{{answerField, &schema{
		Type:        "string",
		Description: "Run it once, always (this exact call, until the server exits), or not at all",
		Enum:        []string{string(policy.Once), string(policy.Always), string(policy.No)},
	}}}}
	return server.NewInputRequestBuilder(q.ticket).
		Elicit(questionID, mcp.ElicitationParams{Message: q.text, RequestedSchema: form.encode()}).
		ToolResult()
}

// approve returns nil if the call may run. If the user's yes answers a node's
// question, relay is what that node wants back with it.
func (c *call) approve(ctx context.Context, request policy.Call, route policy.Route) (relay string, err error) {
	text, err := c.Policy.Question(request, route)
	switch {
	case err != nil:
		return "", err
	case c.params.RequestState != "" || len(c.params.InputResponses) > 0:
		return c.Policy.Redeem(c.params.RequestState, request, c.usersAnswer())
	case text != "":
		return "", c.ask(ctx, request, text, "")
	}
	return "", nil
}

func (c *call) ask(ctx context.Context, request policy.Call, text, relay string) error {
	if !c.Conn.CanAsk(ctx) {
		return errors.New("this call needs the user's approval, and this client cannot ask (it lacks MCP elicitation): " +
			"the user can run the command, or allow it in the settings")
	}
	return &question{text: c.Secrets.Mask(text), ticket: c.Policy.Ask(request, relay)}
}

func (c *call) usersAnswer() policy.Answer {
	response := server.ElicitationResponse(c.params.InputResponses, questionID)
	if response == nil || response.Action != mcp.ElicitationResponseActionAccept {
		return policy.No
	}
	form, _ := response.Content.(map[string]any)
	answer, _ := form[answerField].(string)
	return policy.Answer(answer)
}
