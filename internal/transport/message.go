package transport

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/mark3labs/mcp-go/mcp"
)

const (
	// MaxMessage bounds one line of input.
	MaxMessage = 16 << 20
	readBuffer = 64 << 10
	// idReach is how far from either end of an overlong message its id is sought.
	idReach = 256
)

// A message is what must be known of a line before the library sees it.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Meta      map[string]json.RawMessage `json:"_meta"`
		RequestID json.RawMessage            `json:"requestId"`
	} `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
}

type outgoing struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method"`
	Params  any             `json:"params"`
}

type resultResponse struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  any             `json:"result"`
}

func errorResponse(rawID json.RawMessage, code int, why string) mcp.JSONRPCError {
	var id mcp.RequestId
	_ = json.Unmarshal(rawID, &id) // an id that cannot be read is answered as null
	return mcp.NewJSONRPCError(id, code, why, nil)
}

type tooLongError struct{ id json.RawMessage }

func (*tooLongError) Error() string {
	return fmt.Sprintf("the message is over the limit of %d MiB: send less at a time", MaxMessage>>20)
}

// readLine returns the next line that is not blank. It skips one past the limit
// and holds only its two ends.
func readLine(in *bufio.Reader) ([]byte, error) {
	var line []byte
	var tooLong bool
	for {
		piece, err := in.ReadSlice('\n')
		line = append(line, bytes.TrimSuffix(piece, []byte("\n"))...)
		if tooLong = tooLong || len(line) > MaxMessage; tooLong {
			line = append(line[:idReach], line[len(line)-idReach:]...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case tooLong:
			return nil, &tooLongError{findID(line[:idReach], line[idReach:])}
		case len(bytes.TrimSpace(line)) > 0:
			return line, nil
		case err != nil:
			return nil, err
		default:
			line = nil
		}
	}
}

// findID finds the id of a message from its two ends, as it stands before or
// after the params. Without it the client would wait for an answer in vain.
func findID(start, end []byte) json.RawMessage {
	const id = `"id"\s*:\s*(-?\d+|"[^"\\]*")`
	if found := regexp.MustCompile(`^\s*\{[^{]*?` + id).FindSubmatch(start); found != nil {
		return found[1]
	}
	if found := regexp.MustCompile(id + `[^{}]*\}\s*$`).FindSubmatch(end); found != nil {
		return found[1]
	}
	return nil
}
