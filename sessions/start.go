package sessions

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode"

	"exec-mcp/internal/cmdname"
	"exec-mcp/internal/output"
	"exec-mcp/internal/term"
	"exec-mcp/ptyio"
)

const (
	// eventTail is how much of the output's end an event carries.
	eventTail = 400
	// DefaultCols and DefaultRows are a terminal's size unless a call gives one.
	DefaultCols, DefaultRows = 120, output.DefaultRows
)

// A Label says whose a session is and what to call it.
type Label struct {
	ID             string // normally empty, for the manager to choose
	Agent          string
	Command, Title string
}

// A Spec describes a command to run on this machine.
type Spec struct {
	Label
	Pool      *ptyio.Pool
	Job       ptyio.Spec
	Timeout   time.Duration // 0 for none
	Sandboxed bool
	// OnUpdate, if set, is given each change, and must call apply to make it.
	OnUpdate func(update Update, apply func())
}

func (m *Manager) newSession(label Label) *Session {
	return &Session{
		ID:      label.ID,
		Agent:   label.Agent,
		Started: time.Now(),
		manager: m,
		state:   State{Status: Running},
		log:     output.New(output.Options{Max: m.settings.MaxOutput, Budget: m.budget, Secrets: m.secrets}),
		name:    lazyName(label.Title, label.Command, m),
	}
}

// lazyName spares most commands the parsing, as they end before anyone asks.
func lazyName(title, command string, m *Manager) func() string {
	return sync.OnceValue(func() string {
		if title = strings.Join(strings.FieldsFunc(m.secrets.Mask(title), isBlank), " "); title != "" {
			return fmt.Sprintf("%.100s", title)
		}
		return cmdname.Of(m.secrets.Mask(command))
	})
}

// isBlank also covers control characters, which must not reach a person's terminal.
func isBlank(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }

// Start starts a command. The caller must Background, Retain or Remove it.
func (m *Manager) Start(spec Spec) (*Session, error) {
	s := m.newSession(spec.Label)
	s.Sandboxed = spec.Sandboxed
	if err := m.admit(s); err != nil {
		return nil, err
	}
	job, err := spec.Pool.Start(spec.Job)
	if err != nil {
		s.Abandon(err.Error())
		s.Remove()
		return nil, fmt.Errorf("the command could not start: %w", err)
	}

	var sink io.Writer = s.log
	if size := spec.Job.Terminal; size != nil {
		s.log.Resize(size.Cols, size.Rows)
		s.terminal = term.New(term.Options{
			Cols: size.Cols, Rows: size.Rows, Stream: s.log, Secrets: m.secrets,
			// A program that asks without reading the answers loses them at the input limit.
			Reply: func(reply []byte) { _ = job.Input.Send(bytes.Clone(reply), false) },
		})
		sink = s.terminal
		s.change(func() { s.size = *size })
	}
	if spec.Timeout > 0 {
		s.deadline = time.Now().Add(spec.Timeout)
	}
	s.activity.note(false)
	job.CopyOutput(outputWriter{s, sink})
	s.change(func() { s.job, s.pid, s.fate = job, job.PID, foreground })
	go s.run(spec.OnUpdate)
	return s, nil
}

// run owns the session's end.
func (s *Session) run(onUpdate func(Update, func())) {
	if !s.deadline.IsZero() {
		timeout := time.AfterFunc(time.Until(s.deadline), func() { s.stop(onTimeout) })
		defer timeout.Stop()
	}
	state := State{Status: Running}
	s.job.Run(func(job ptyio.Status) {
		if job.Exited && !state.Ended() {
			state = ending(job, s.stopCause(), time.Since(s.Started))
		}
		state.ChildrenRunning, state.Survivors = job.Exited && !job.Done, job.Survivors
		if job.Done && s.terminal != nil {
			s.terminal.Close()
		}
		s.log.Flush()
		update := Update{SessionID: s.ID, State: state}
		if !s.log.Empty() {
			update.Tail = s.log.Tail(eventTail)
		}
		if onUpdate == nil {
			s.Update(update)
		} else {
			onUpdate(update, func() { s.Update(update) })
		}
	})
}

type outputWriter struct {
	session *Session
	sink    io.Writer
}

func (w outputWriter) Write(p []byte) (int, error) {
	defer w.session.activity.note(true)
	return w.session.viewers.tee(w.sink, p)
}

// Mirror makes the session of a command that is about to run on a node. Its
// state follows Update. The caller must Background, Retain or Remove it.
func (m *Manager) Mirror(node string, label Label) (*Session, error) {
	s := m.newSession(label)
	s.Node, s.fate = node, foreground
	return s, m.admit(s)
}

// SetPID records a mirror's process id on its node.
func (s *Session) SetPID(pid int) { s.change(func() { s.pid = pid }) }

// Abandon ends a session of which no more will be heard.
func (s *Session) Abandon(reason string) {
	state := s.State()
	if !state.Ended() {
		state = State{Status: Failed, Reason: reason, DurationMs: max(time.Since(s.Started).Milliseconds(), 1)}
	}
	state.ChildrenRunning = false
	s.Update(Update{State: state})
}
