package transport

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/rs/zerolog"
)

func TestSilenceCancelsAndWithdrawsAQuestion(t *testing.T) {
	var sent bytes.Buffer
	c := New(nil, &sent, zerolog.Nop())
	c.AnswerTimeout = time.Millisecond
	result, err := c.RequestElicitation(t.Context(), mcp.ElicitationRequest{})
	if err != nil || result.Action != mcp.ElicitationResponseActionCancel {
		t.Fatalf("silence gave %+v, %v", result, err)
	}

	var question, withdrawal message
	lines := json.NewDecoder(&sent)
	if lines.Decode(&question) != nil || lines.Decode(&withdrawal) != nil ||
		withdrawal.Method != "notifications/cancelled" || !bytes.Equal(withdrawal.Params.RequestID, question.ID) {
		t.Errorf("the question %+v was followed by %+v", question, withdrawal)
	}
	if len(c.asked) != 0 {
		t.Error("a late answer would still be taken")
	}
}
