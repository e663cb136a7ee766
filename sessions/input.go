package sessions

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"exec-mcp/internal/output"
	"exec-mcp/internal/term"
)

// escapeWait covers the 100 ms for which vim and others wait to see whether an
// Escape begins a key's sequence, before they act on it.
const escapeWait = 120 * time.Millisecond

// Input is what to send to a session, in the order of its fields.
type Input struct {
	Text      string
	Paste     bool  // bracket Text if the program has asked for that
	Bracketed *bool // with Paste: decide in the program's stead
	Hex       []string
	Keys      []string
	EOF       bool
}

// Send queues input; on an error nothing was sent. The Match, nil without a
// pattern, sees only the output that follows, less the input's echo.
func (s *Session) Send(in Input, pattern *regexp.Regexp) (*Match, error) {
	if !s.State().Live() {
		return nil, s.endedError()
	}
	steps, echo, err := s.encode(in)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(steps, needsStdin) && !s.writable() {
		return nil, s.noStdinError()
	}
	var match *Match
	earlier := s.activity.typed(s.unentered(in, echo))
	if pattern != nil {
		typed := output.Typed{Text: echo, Earlier: earlier, Ahead: echo != "" && !s.job.Probe().Listening()}
		s.job.Flush()
		match = &Match{pattern: pattern, watch: s.log.WatchAfter(pattern, typed), tried: s.activity.last().outputs}
	}
	if !s.amidPassword(steps[0].Data) {
		defer s.activity.note(false)
	}
	if s.terminal != nil && bytes.HasSuffix(steps[0].Data, []byte("\x1b")) {
		s.activity.expectUntil(time.Now().Add(escapeWait))
	}
	for _, step := range steps {
		if needsStdin(step) {
			if err := s.job.Input.Send(step.Data, step.EOF); err != nil {
				return nil, err
			}
		}
		if step.Interrupt {
			s.job.Signal(syscall.SIGINT)
		}
	}
	return match, nil
}

// unentered returns the part of an input's echo that still awaits an Enter.
func (s *Session) unentered(in Input, echo string) string {
	if in.Paste && echo != "" && s.terminal.Modes().BracketedPaste {
		return echo
	}
	return echo[strings.LastIndexAny(echo, "\r\n")+1:]
}

// amidPassword reports whether keys are part of a password that a person is
// typing. Were they activity, each would end the agent's wait with a new prompt.
func (s *Session) amidPassword(keys []byte) bool {
	return s.viewers.present() && s.job.Modes().Secret && !bytes.ContainsAny(keys, "\r\n")
}

// encode returns the input as steps, and the text that a terminal will echo.
func (s *Session) encode(in Input) (steps []term.Step, echo string, err error) {
	var modes term.Modes
	if s.terminal != nil {
		s.job.Flush() // a mode that the program has just set
		modes = s.terminal.Modes()
	}
	if in.Bracketed != nil {
		modes.BracketedPaste = *in.Bracketed
	}
	text := term.Paste(in.Text, in.Paste && modes.BracketedPaste)
	raw, err := term.DecodeHex(in.Hex)
	if err != nil {
		return nil, "", err
	}
	if s.terminal == nil {
		steps, err = pipeSteps(append(text, raw...), in)
		return steps, "", err
	}
	keys, err := term.EncodeKeys(in.Keys, modes)
	if !s.job.Modes().Secret {
		echo = in.Text + string(raw) + string(keys)
	}
	return []term.Step{{Data: slices.Concat(text, raw, keys), EOF: in.EOF}}, echo, err
}

func pipeSteps(data []byte, in Input) ([]term.Step, error) {
	keys, err := term.PipeKeys(in.Keys)
	if err != nil {
		return nil, err
	}
	steps := []term.Step{{Data: data, EOF: in.EOF}}
	for _, key := range keys {
		last := &steps[len(steps)-1]
		switch {
		case last.EOF && len(key.Data) > 0:
			return nil, errors.New("without a terminal C-d ends the input for good, so nothing can follow it")
		case last.Interrupt:
			steps = append(steps, key)
		default:
			*last = term.Step{Data: append(last.Data, key.Data...), Interrupt: key.Interrupt, EOF: last.EOF || key.EOF}
		}
	}
	return steps, nil
}

func needsStdin(step term.Step) bool { return len(step.Data) > 0 || step.EOF }

func (s *Session) noStdinError() error {
	if s.job.Input == nil {
		return fmt.Errorf("session %s has no stdin: start the command with background, yieldMs or pty to keep its input open", s.ID)
	}
	return fmt.Errorf("session %s takes no more input: its stdin is closed", s.ID)
}

func (s *Session) writable() bool {
	return s.job != nil && s.job.Input != nil && s.job.Input.Writable()
}
