package term

import (
	"bytes"
	"fmt"
	"slices"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
)

// An emulator keeps a screen. x/vt gets only sequences that it handles well,
// with their parameters held to the screen; the rest are carried out here.
type emulator struct {
	core
	cols, rows             int
	origin, insert, noWrap bool
	charsets               [2]byte // G0 and G1, by the final byte that chose them
	shift                  int     // which of them is in use
	last                   []byte  // the last character printed, for REP
	main                   *page   // the main screen, while the alternate one shows
}

// A page is a copy of a screen, without the blanks that end its rows.
type page struct {
	lines  []uv.Line
	cursor vt.Cursor
}

func newEmulator(cols, rows int) *emulator {
	e := &emulator{core: newCore(), charsets: [2]byte{'B', 'B'}}
	e.setSize(cols, rows)
	return e
}

// write carries out output that holds only whole sequences.
func (e *emulator) write(p []byte) {
	for len(p) > 0 {
		n := bytes.IndexByte(p, esc)
		switch {
		case n < 0:
			e.text(p)
			return
		case n > 0:
			e.text(p[:n])
		default:
			_, n = measure(p)
			e.sequence(p[:n])
		}
		p = p[n:]
	}
}

func (e *emulator) sequence(seq []byte) {
	switch seq[1] {
	case '[':
		if seq[len(seq)-1] == 'm' && inlineLength(seq) > 0 {
			e.send(seq)
		} else {
			e.control(parseCSI(seq))
		}
	case '7', 'H', 'M':
		e.send(seq)
	case '8':
		e.restoreCursor()
	case 'D':
		e.lineFeed()
	case 'E':
		e.newLine()
	case '(', ')':
		e.charsets[seq[1]-'('] = seq[2]
		e.shiftTo(e.shift)
	case 'c':
		e.send(seq)
		*e = emulator{core: e.core, cols: e.cols, rows: e.rows, charsets: [2]byte{'B', 'B'}}
	}
}

func (e *emulator) control(c csi) {
	n, x, y := c.param(0, 1), e.cursor.X, e.cursor.Y
	switch c.name {
	case "A", "B", "E", "F", "L", "M", "S", "T":
		e.send(fmt.Appendf(nil, "\x1b[%d%s", min(n, e.rows), c.name))
	case "@", "P", "X", "I", "Z":
		e.send(fmt.Appendf(nil, "\x1b[%d%s", min(n, e.cols), c.name))
		mendWide(e.buffer.Lines[y])
	case "g":
		e.send(fmt.Appendf(nil, "\x1b[%dg", c.params[0]))
	case "C", "a":
		e.moveTo(x+n, y)
	case "D":
		e.moveTo(x-n, y)
	case "G", "`":
		e.moveTo(n-1, y)
	case "e":
		e.moveTo(x, y+n)
	case "d":
		e.address(x, n-1)
	case "H", "f":
		e.address(c.param(1, 1)-1, n-1)
	case "J", "?J":
		e.eraseScreen(c.params[0])
	case "K", "?K":
		e.eraseLine(c.params[0])
	case "b":
		e.text(bytes.Repeat(e.last, min(n, e.cols)))
	case "r":
		if bottom := min(c.param(1, e.rows), e.rows); n < bottom {
			e.send(fmt.Appendf(nil, "\x1b[%d;%dr", n, bottom))
			e.address(0, 0)
		}
	case "s":
		e.screen.SaveCursor()
	case "u":
		e.restoreCursor()
	case "h", "l":
		if slices.Contains(c.params, modeInsert) {
			e.insert = c.name == "h"
		}
	case "?h", "?l":
		for _, mode := range c.params {
			e.setMode(mode, c.name == "?h")
		}
	case "!p":
		cursor := e.cursor.Position
		e.write([]byte("\x1b[m\x1b[4l\x1b[?6l\x1b[?7h\x1b[r\x1b(B\x0f"))
		e.moveTo(cursor.X, cursor.Y)
	}
}

func (e *emulator) setMode(mode int, on bool) {
	switch {
	case mode == modeOrigin:
		e.origin = on
		e.address(0, 0)
	case mode == modeWrap:
		e.noWrap = !on
	case mode == modeSaveCursor && on:
		e.screen.SaveCursor()
	case mode == modeSaveCursor:
		e.restoreCursor()
	case isAltScreen(mode) && on:
		if e.main == nil {
			e.main = new(e.save())
		}
		e.eraseScreen(2)
	case isAltScreen(mode) && e.main != nil:
		cursor := *e.cursor
		e.load(*e.main)
		e.main = nil
		if mode != modeAltScreen {
			*e.cursor = cursor
		}
	}
}

func (e *emulator) moveTo(x, y int) {
	e.cursor.Position = uv.Pos(max(0, min(x, e.cols-1)), max(0, min(y, e.rows-1)))
	*e.wrapPending = false
}

// address moves to a position as the program names it.
func (e *emulator) address(x, y int) {
	if region := e.screen.ScrollRegion(); e.origin {
		y = min(y+region.Min.Y, region.Max.Y-1)
	}
	e.moveTo(x, y)
}

// position is the inverse of address.
func (e *emulator) position() Cursor {
	at := Cursor{Row: e.cursor.Y, Col: e.cursor.X}
	if e.origin {
		at.Row = max(0, at.Row-e.screen.ScrollRegion().Min.Y)
	}
	return at
}

func (e *emulator) inScrollRegion() bool { return e.cursor.In(e.screen.ScrollRegion()) }

func (e *emulator) restoreCursor() {
	e.screen.RestoreCursor()
	e.moveTo(e.cursor.X, e.cursor.Y) // the screen may have shrunk since
}

func (e *emulator) eraseScreen(part int) {
	lines := e.buffer.Lines
	switch part {
	case 0:
		lines = lines[e.cursor.Y+1:]
	case 1:
		lines = lines[:e.cursor.Y]
	case 2:
	default:
		return
	}
	e.eraseLine(part)
	for _, line := range lines {
		e.blank(line)
	}
}

func (e *emulator) eraseLine(part int) {
	line, x := e.buffer.Lines[e.cursor.Y], e.cursor.X
	switch {
	case part == 0 && !*e.wrapPending:
		e.blank(line[x:])
	case part == 1:
		e.blank(line[:x+1])
	case part == 2:
		e.blank(line)
	}
	mendWide(line)
}

// blank erases cells to the pen's background.
func (e *emulator) blank(cells uv.Line) {
	cells[0] = uv.EmptyCell
	cells[0].Style.Bg = e.cursor.Pen.Bg
	for n := 1; n < len(cells); n *= 2 {
		copy(cells[n:], cells[:n])
	}
}

func (e *emulator) save() page {
	p := page{lines: make([]uv.Line, e.rows), cursor: *e.cursor}
	for y, line := range e.buffer.Lines {
		for len(line) > 0 && line[len(line)-1] == uv.EmptyCell {
			line = line[:len(line)-1]
		}
		p.lines[y] = slices.Clone(line)
	}
	return p
}

// mendWide blanks what is left of wide characters that lost one half.
func mendWide(line uv.Line) {
	for x := range line {
		lostRight := line[x].Width > 1 && (x+1 == len(line) || line[x+1].Width != 0)
		lostLeft := line[x].Width == 0 && (x == 0 || line[x-1].Width < 2)
		if lostRight || lostLeft {
			line[x].Empty()
		}
	}
}

// load shows a page. One that is too tall loses the rows below the cursor, then the top ones.
func (e *emulator) load(p page) {
	lost := max(0, p.cursor.Y+1-e.rows)
	e.cursor.Pen = uv.Style{}
	for y, line := range e.buffer.Lines {
		e.blank(line)
		if y+lost < len(p.lines) {
			copy(line, p.lines[y+lost])
			mendWide(line)
		}
	}
	*e.cursor = p.cursor
	e.moveTo(p.cursor.X, p.cursor.Y-lost)
}

func (e *emulator) resize(cols, rows int) {
	p := e.save()
	if *e.wrapPending {
		p.cursor.X++
	}
	e.setSize(cols, rows)
	e.load(p)
	*e.wrapPending = p.cursor.X == cols
}

func (e *emulator) setSize(cols, rows int) {
	e.cols, e.rows = cols, rows
	e.buffer.Lines = uv.NewBuffer(cols, rows).Lines // resizing in place would never free anything
	e.screen.Resize(cols, rows)
	e.send([]byte("\x1b[?5W")) // tab stops for the new width
}
