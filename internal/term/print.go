package term

import (
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// maxCellBytes holds the longest emoji, and bounds a pile of combining marks.
const maxCellBytes = 40

// text carries out characters and control characters.
func (e *emulator) text(p []byte) {
	for len(p) > 0 {
		n := 0
		for n < len(p) && p[n] >= ' ' && p[n] <= '~' {
			n++
		}
		if n > 0 {
			e.printASCII(p[:n])
		} else {
			var r rune
			r, n = utf8.DecodeRune(p)
			e.character(r)
		}
		p = p[n:]
	}
}

func (e *emulator) character(r rune) {
	switch {
	case r == '\r':
		e.moveTo(0, e.cursor.Y)
	case r == '\n' || r == '\v' || r == '\f':
		e.lineFeed()
	case r == '\b':
		e.moveTo(e.cursor.X-1, e.cursor.Y)
	case r == '\t':
		e.send([]byte{'\t'})
	case r == ansi.SI:
		e.shiftTo(0)
	case r == ansi.SO:
		e.shiftTo(1)
	case r > ansi.APC: // the last control character
		e.printRune(string(r))
	}
}

func (e *emulator) printASCII(p []byte) {
	e.last = append(e.last[:0], p[len(p)-1])
	for len(p) > 0 {
		e.makeRoom(1)
		n := min(len(p), e.cols-e.cursor.X)
		e.put(p[:n], n)
		p = p[n:]
	}
}

// printRune prints one character at a time, so that it cannot matter where a
// write ended: one that continues a grapheme joins the cell before it.
func (e *emulator) printRune(char string) {
	line, x := e.buffer.Lines[e.cursor.Y], e.cursor.X
	if !*e.wrapPending {
		x--
	}
	if x > 0 && line[x].Width == 0 {
		x--
	}
	if x >= 0 && line[x].Width > 0 {
		joined := line[x].Content + char
		if first, _ := ansi.FirstGraphemeCluster(joined, ansi.GraphemeWidth); first == joined {
			if len(joined) <= maxCellBytes {
				line[x].Content = joined
			}
			return
		}
	}
	if width := ansi.StringWidth(char); width > 0 && width <= e.cols {
		e.last = append(e.last[:0], char...)
		e.makeRoom(width)
		e.put(e.last, width)
	}
}

// makeRoom wraps if a character of this width does not fit in the row.
func (e *emulator) makeRoom(width int) {
	switch {
	case !*e.wrapPending && e.cursor.X+width <= e.cols:
	case e.noWrap:
		e.moveTo(e.cols-width, e.cursor.Y)
	default:
		e.newLine()
	}
}

// put prints text that fits in the row.
func (e *emulator) put(text []byte, width int) {
	if e.insert {
		e.screen.InsertCell(width)
		mendWide(e.buffer.Lines[e.cursor.Y])
	}
	rest := e.buffer.Lines[e.cursor.Y][e.cursor.X+width:]
	e.send(text)
	*e.wrapPending = len(rest) == 0
	if len(rest) > 0 && rest[0].Width == 0 {
		rest[0].Empty() // the other half of a wide character that was overwritten
	}
}

func (e *emulator) newLine() {
	e.moveTo(0, e.cursor.Y)
	e.lineFeed()
}

// lineFeed scrolls by turning the rows round, which moves no cells.
func (e *emulator) lineFeed() {
	region := e.screen.ScrollRegion()
	if e.cursor.Y != region.Max.Y-1 {
		e.moveTo(e.cursor.X, e.cursor.Y+1)
		return
	}
	lines := e.buffer.Lines[region.Min.Y:region.Max.Y]
	top := lines[0]
	copy(lines, lines[1:])
	lines[len(lines)-1] = top
	e.blank(top)
	*e.wrapPending = false
}

// shiftTo selects G0 or G1. x/vt ignores the shifts, so its G0 plays both parts.
func (e *emulator) shiftTo(set int) {
	e.shift = set
	if e.charsets[set] == '0' {
		e.send([]byte(lineDrawingSet))
	} else {
		e.send([]byte(asciiSet))
	}
}
