package output

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// maxReach is how many bytes back a redraw reaches: a screenful of box
// drawing. It also bounds the work of one edit and of one look by a Watch.
const maxReach = 16 << 10

// A window is the end of the text, with a cursor. Nearly always the cursor is
// at the end and costs nothing; it is worked out only when something moves it.
type window struct {
	text      []byte
	floor     int  // text before this is out of reach
	discarded int  // bytes that have left the front of text
	continued bool // they ended in mid-line
	torn      bool // freeze parted an unfinished line from the lines above it

	rows, cols, reach int

	editing bool // the cursor has left the end of the text
	col     int  // the cursor's column in its line, counted across wrapped rows
	moved   bool // it got there by moving, not by writing
	at      int  // a character in the cursor's line, as near to it as is known
	atCol   int  // that character's column

	saved             bool
	savedAt, savedCol int // savedAt counts discarded bytes too
}

func (w *window) length() int { return w.discarded + len(w.text) }

// overdue reports whether enough has gathered to be worth moving to the store.
func (w *window) overdue() bool { return len(w.text) > 4*w.reach }

// trim raises the floor to one screenful from the end. The floor only rises
// as text is appended, so it is enough to do this before an edit or a read.
func (w *window) trim() {
	if w.editing {
		return
	}
	w.trimBytes()
	at := len(w.text)
	for range w.rows + 1 {
		if at = w.lineStart(at) - 1; at < w.floor {
			return
		}
	}
	w.floor = at + 1
}

func (w *window) trimBytes() {
	w.floor = max(w.floor, runeStart(w.text, len(w.text)-w.reach))
}

// discard forgets n bytes from below the floor.
func (w *window) discard(n int) {
	w.continued = w.midLine(n)
	w.text = w.text[:copy(w.text, w.text[n:])]
	w.floor, w.at, w.discarded = w.floor-n, w.at-n, w.discarded+n
}

func (w *window) midLine(at int) bool {
	if at == 0 {
		return w.continued
	}
	return w.text[at-1] != '\n'
}

// freeze puts complete lines out of reach.
func (w *window) freeze() {
	w.floor = w.lineStart(len(w.text))
	w.torn = w.discarded+w.floor > 0 && w.floor < len(w.text)
	if w.editing && w.at < w.floor {
		w.toEnd()
	}
}

// retract removes what is in reach of the text written since it had the given length.
func (w *window) retract(length int) {
	w.trim()
	w.text = w.text[:max(w.floor, runeStart(w.text, min(length-w.discarded, len(w.text))))]
	w.toEnd()
}

// startAfresh goes on in a new line and leaves all else as it is. It stands
// for clearing the screen and for moves to a place on it.
func (w *window) startAfresh() {
	if w.midLine(len(w.text)) {
		w.text = append(w.text, '\n')
	}
	w.floor, w.torn, w.saved = len(w.text), false, false
	w.toEnd()
}

func (w *window) toEnd() { w.editing, w.at, w.atCol = false, w.floor, 0 }

func (w *window) lineStart(at int) int {
	return w.floor + bytes.LastIndexByte(w.text[w.floor:at], '\n') + 1
}

func (w *window) lineEnd() int {
	if i := bytes.IndexByte(w.text[w.at:], '\n'); i >= 0 {
		return w.at + i
	}
	return len(w.text)
}

// edit works out where the cursor is.
func (w *window) edit() {
	if w.editing && len(w.text)-w.floor > 2*w.reach {
		w.toEnd() // edits that only ever add text are no redraw
	}
	if w.editing {
		return
	}
	w.trimBytes()
	if w.at < w.floor || w.lineEnd() < len(w.text) {
		w.trim()
		w.at, w.atCol = w.lineStart(len(w.text)), 0
	}
	w.editing, w.moved, w.col = true, false, w.lineWidth()
}

// seek moves at to the character that covers col, or to the end of a shorter line.
func (w *window) seek(col int) {
	for w.atCol > col && w.at > w.floor {
		r, size := utf8.DecodeLastRune(w.text[:w.at])
		w.at, w.atCol = w.at-size, w.atCol-runeWidth(r)
	}
	for w.at < len(w.text) && w.text[w.at] != '\n' {
		r, size := utf8.DecodeRune(w.text[w.at:])
		next := w.atCol + runeWidth(r)
		if next > col {
			return
		}
		w.at, w.atCol = w.at+size, next
	}
}

func (w *window) lineWidth() int {
	w.seek(w.atCol + 2*len(w.text))
	return w.atCol
}

func runeWidth(r rune) int {
	switch {
	case r < 0x300: // the first combining mark
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func (w *window) put(r rune) {
	if w.editing {
		w.edit()
		w.seek(w.col)
		w.editing = w.at < len(w.text) || w.atCol < w.col
	}
	if !w.editing {
		w.text = utf8.AppendRune(w.text, r)
		return
	}
	var encoded [utf8.UTFMax]byte
	cells := runeWidth(r)
	w.replace(cells, utf8.AppendRune(encoded[:0], r))
	w.col, w.moved = w.col+cells, false
}

// replace puts text in place of some columns at the cursor. Spaces fill the
// way to the cursor, and what is left of a wide character.
func (w *window) replace(cells int, text []byte) {
	w.seek(w.col)
	w.col = max(w.col, w.atCol)
	from, fromCol := w.at, w.atCol
	w.seek(w.col + cells)
	if w.atCol < w.col+cells && w.at < len(w.text) && w.text[w.at] != '\n' {
		w.seek(w.col + cells + 1)
		text = append(text, ' ')
	}
	if fromCol < w.col {
		text = append(spaces(w.col-fromCol), text...)
	}
	w.text = slices.Replace(w.text, from, w.at, text...)
	w.at, w.atCol = from, fromCol
}

func spaces(n int) []byte { return bytes.Repeat([]byte{' '}, n) }

// splice replaces columns at the cursor with blanks, shifting the rest of the line.
func (w *window) splice(cells, blanks int) {
	w.edit()
	if w.col+cells >= w.lineWidth() {
		w.eraseLine(0)
	} else {
		w.replace(cells, spaces(blanks))
	}
}

// eraseLine erases from the cursor (mode 0), up to it (1), or both.
func (w *window) eraseLine(mode int) {
	if mode == 0 && !w.editing {
		return
	}
	w.edit()
	col := w.col
	if mode != 0 {
		w.toColumn(0)
	}
	if cells := min(col-w.col+1, maxParam); mode == 1 && col+1 < w.lineWidth() {
		w.replace(cells, spaces(cells))
	} else {
		w.seek(w.col)
		w.text = slices.Delete(w.text, w.at, w.lineEnd())
	}
	w.col = col
}

// eraseScreen erases below the cursor (mode 0). Other modes clear the screen, which deletes nothing.
func (w *window) eraseScreen(mode int) {
	if mode != 0 {
		w.startAfresh()
	} else if w.editing {
		w.seek(w.col)
		w.text = w.text[:w.at]
	}
}

// move readies a move of the cursor, and returns the column at which its row starts.
func (w *window) move() int {
	w.edit()
	if !w.moved && w.cols > 0 && w.col > 0 && w.col%w.cols == 0 {
		w.col-- // a terminal wraps only when the next character comes
	}
	w.moved = true
	return w.rowStart(w.col)
}

func (w *window) rowStart(col int) int {
	if w.cols <= 0 {
		return 0
	}
	return col - col%w.cols
}

func (w *window) toColumn(col int) {
	w.col = w.move()
	w.right(col)
}

func (w *window) left(n int) {
	w.move()
	w.col = max(0, w.col-n)
}

func (w *window) right(n int) {
	start := w.move()
	if w.cols > 0 {
		w.col = min(w.col+n, start+w.cols-1)
	} else {
		w.col = min(w.col+n, max(w.col, maxParam))
	}
}

func (w *window) up(n int) {
	for start := w.move(); n > 0; n, start = n-1, w.rowStart(w.col) {
		if start > 0 {
			w.col -= w.cols
			continue
		}
		above := w.lineStart(w.at) - 1
		if above < w.floor {
			// What is drawn next belongs further up, and would mix with that line.
			if w.torn && w.lineEnd() == len(w.text) {
				w.text, w.torn = w.text[:w.floor], false
				w.toEnd()
			}
			return
		}
		w.at, w.atCol = w.lineStart(above), 0
		w.col += w.rowStart(max(0, w.lineWidth()-1))
	}
}

// down goes n rows down, but no further than one empty line past the text.
func (w *window) down(n int) {
	for w.move(); n > 0; n-- {
		if !w.nextRow() {
			if w.lineWidth() > 0 {
				w.text = append(w.text, '\n')
				w.nextRow()
			}
			return
		}
	}
}

// nextRow goes one row down and reports whether there was one.
func (w *window) nextRow() bool {
	start := w.rowStart(w.col)
	if w.cols > 0 && start+w.cols < w.lineWidth() {
		w.col += w.cols
		return true
	}
	end := w.lineEnd()
	if end < len(w.text) {
		w.at, w.atCol, w.col = end+1, 0, w.col-start
	}
	return end < len(w.text)
}

func (w *window) lineFeed() {
	if w.editing {
		if w.move(); w.nextRow() {
			w.toColumn(0)
			return
		}
	}
	w.editing, w.text = false, append(w.text, '\n')
}

func (w *window) save() {
	w.edit()
	w.saved, w.savedAt, w.savedCol = true, w.discarded+w.lineStart(w.at), w.col
}

func (w *window) restore() {
	w.move()
	if at := w.savedAt - w.discarded; !w.saved || at < w.floor {
		w.startAfresh()
	} else {
		w.at, w.atCol, w.col = w.lineStart(min(at, len(w.text))), 0, w.savedCol
	}
}
