// Package term plays the terminal for a program: it keeps the screen, answers
// queries, and encodes keys.
//
// Output is cut into tokens (scan.go). Modes and queries are dealt with at once.
// Scrolling text waits in a backlog, where all but its end is skipped
// (backlog.go), so the slow emulator runs only when a program draws or someone looks.
package term

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"exec-mcp/internal/secret"
)

const (
	// MaxSize bounds both sides of a terminal.
	MaxSize = 1000
	// backlogSlack is how far the backlog grows between skips: enough that
	// skipping costs little beside reading.
	backlogSlack = 128 << 10
	// maxPiece is the most that is scanned at once, which bounds the buffers.
	maxPiece = 32 << 10
)

// Options set up a Terminal. Stream and Reply are called from Write and Close,
// and may call any other method.
type Options struct {
	Cols, Rows int          // 1 to 1000 each
	Stream     io.Writer    // gets every byte written while no program is full-screen
	Reply      func([]byte) // gets the answers to the program's queries; must not block
	Secrets    secret.Set   // hidden in a Screen's text and picture
}

// A Terminal is safe for concurrent use.
type Terminal struct {
	stream  io.Writer
	reply   func([]byte)
	secrets secret.Set
	summary atomic.Pointer[Modes] // lets Modes pass a busy emulator

	writing sync.Mutex // held through Write and Close; guards scanner
	scanner scanner

	mu          sync.Mutex // held for one token at a time; guards the rest
	cols, rows  int
	modes       modeSet
	gate        gate
	lineDrawing bool      // G0 may be other than ASCII
	backlog     []byte    // plain output that the emulator has not seen
	emu         *emulator // nil until needed, and after Close
	closed      bool
	painting    []byte // brings back the screen of the emulator that Close freed
}

// New returns a blank terminal.
func New(o Options) *Terminal {
	t := &Terminal{stream: o.Stream, reply: o.Reply, secrets: o.Secrets, modes: defaultModes()}
	if t.stream == nil {
		t.stream = io.Discard
	}
	t.summary.Store(&Modes{})
	t.Resize(o.Cols, o.Rows)
	return t
}

// Write takes the program's output. Its only errors are the stream's.
func (t *Terminal) Write(p []byte) (int, error) {
	t.writing.Lock()
	defer t.writing.Unlock()
	var err error
	forward := func(p []byte) {
		if len(p) > 0 && err == nil {
			_, err = t.stream.Write(p)
		}
	}
	for piece := range slices.Chunk(p, maxPiece) {
		from, open := 0, !t.Modes().FullScreen
		t.scanner.scan(piece, func(kind tokenKind, token []byte, end int) {
			reply, released := t.take(kind, token)
			if reply != "" && t.reply != nil {
				t.reply([]byte(reply))
			}
			if open == !t.Modes().FullScreen {
				return
			}
			if open {
				forward(piece[from:end])
			}
			forward(released)
			from, open = end, !open
		})
		if open {
			forward(piece[from:])
		}
	}
	return len(p), err
}

// take acts on one token. It returns the answer, if that was a query, and any
// output that turned out to belong to the stream.
func (t *Terminal) take(kind tokenKind, token []byte) (reply string, released []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case kind == plain:
		t.print(token)
	case kind == ignored, !t.lineDrawing && string(token) == asciiSet: // part of every `tput sgr0`
		return "", nil
	default:
		reply = t.sequence(token)
	}
	t.publish()
	released, t.gate.released = t.gate.released, nil
	return reply, released
}

func (t *Terminal) publish() {
	now := Modes{t.modes[modeAppCursor], t.modes[modeAppKeypad], t.modes[modePaste], !t.modes[modeShowCursor], t.gate.fullScreen}
	if now != t.Modes() {
		t.summary.Store(new(now))
	}
}

func (t *Terminal) print(text []byte) {
	if t.gate.fullScreen {
		t.gate.print(text, t.rows)
	}
	t.backlog = append(t.backlog, text...)
	if kept := 4 * t.cols * t.rows; len(t.backlog) > kept+backlogSlack {
		t.skip()
		if len(t.backlog) > kept+backlogSlack/2 {
			t.current() // it does not scroll, so all of it may count
		}
	}
}

func (t *Terminal) skip() {
	if t.emu != nil && !t.emu.inScrollRegion() {
		return // what is printed there stays
	}
	cols := t.cols
	if !t.modes[modeWrap] {
		cols = len(t.backlog) // no line takes a second row
	}
	t.backlog = skipScrolled(t.backlog, cols, t.rows)
}

func (t *Terminal) sequence(seq []byte) (reply string) {
	c := parseCSI(seq)
	if answer := query(seq, c); answer != nil {
		return answer(t)
	}
	if draws(seq, c) {
		t.current().sequence(seq)
	}
	t.follow(seq, c)
	return ""
}

// draws reports whether the emulator needs a sequence. Those that a shell
// sends with each prompt, such as titles and input modes, must not wake it.
func draws(seq []byte, c csi) bool {
	if c.name == "?h" || c.name == "?l" {
		return slices.ContainsFunc(c.params, movesScreen)
	}
	return !opensString(seq[1]) && seq[1] != '=' && seq[1] != '>'
}

// follow notes what a sequence means outside the emulator.
func (t *Terminal) follow(seq []byte, c csi) {
	switch seq[1] {
	case '=', '>':
		t.modes[modeAppKeypad] = seq[1] == '='
	case '(':
		t.lineDrawing = string(seq) != asciiSet
	case 'M':
		t.gate.placed(false, t.modes)
	case 'c':
		t.modes = defaultModes()
		t.gate.abandon()
	}
	switch c.name {
	case "H", "f", "d":
		t.gate.placed(c.param(0, 1) == 1 && c.param(1, 1) == 1, t.modes)
	case "?h", "?l":
		for _, mode := range c.params {
			t.gate.switching(mode, c.name == "?h", t.modes)
			t.modes.set(mode, c.name == "?h")
		}
	case "!p":
		maps.Copy(t.modes, modeSet{modeAppCursor: false, modeAppKeypad: false, modeOrigin: false, modeWrap: true, modeShowCursor: true})
	}
}

// current returns the emulator, brought up to date.
func (t *Terminal) current() *emulator {
	if t.emu == nil {
		t.emu = newEmulator(t.cols, t.rows)
		t.emu.write(t.painting)
		t.painting = nil
	}
	t.skip()
	t.emu.write(t.backlog)
	t.backlog = t.backlog[:0]
	return t.emu
}

// Resize changes the size. Rows are cut or padded, not wrapped anew.
func (t *Terminal) Resize(cols, rows int) {
	cols, rows = max(1, min(cols, MaxSize)), max(1, min(rows, MaxSize))
	t.mu.Lock()
	defer t.unlock()
	if cols == t.cols && rows == t.rows {
		return
	}
	if t.emu != nil || len(t.backlog)+len(t.painting) > 0 {
		t.current().resize(cols, rows)
	}
	t.cols, t.rows = cols, rows
}

// Modes returns the modes that the program has set. It never waits.
func (t *Terminal) Modes() Modes { return *t.summary.Load() }

// Close frees the emulator; Screen still works. If a full-screen program never
// left, the stream gets the lines printed since it last drew, or else its screen.
func (t *Terminal) Close() {
	t.writing.Lock()
	defer t.writing.Unlock()
	t.mu.Lock()
	last := t.gate
	t.gate = gate{}
	t.publish()
	t.closed = true
	t.unlock()
	// The program is gone: there is nobody to tell of an error.
	if last.lines > 0 {
		_, _ = t.stream.Write(last.undrawn)
	} else if last.fullScreen {
		_, _ = io.WriteString(t.stream, t.Screen().Text+"\n")
	}
}

// unlock releases mu. A closed terminal first gives up all that it can.
func (t *Terminal) unlock() {
	defer t.mu.Unlock()
	if !t.closed {
		return
	}
	if t.emu != nil {
		t.painting = t.current().paint()
		t.emu = nil
	}
	t.skip()
	t.backlog = bytes.Clone(t.backlog)
}
