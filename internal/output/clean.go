package output

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

const (
	esc = 0x1b
	del = 0x7f
	// maxParam is the largest terminal size; no larger count means anything.
	maxParam = 1000
)

type parserState uint8

const (
	ground       parserState = iota
	escape                   // after ESC
	intermediate             // after ESC and a byte such as (
	control                  // after ESC [
	command                  // in a string such as a window title
)

// A cleaner turns raw bytes into text and edits in a window. The outcome does
// not depend on where writes are split.
type cleaner struct {
	window window
	half   []byte // the start of a character
	binary binaryRun

	state   parserState
	param   int  // the control sequence's first parameter
	more    bool // it has others
	private bool // it is an extension, none of which moves text
}

func (c *cleaner) write(p []byte) {
	for len(c.half) > 0 && len(p) > 0 {
		c.half, p = append(c.half, p[0]), p[1:]
		whole := wholeRunes(c.half)
		c.consume(c.half[:whole])
		c.half = slices.Delete(c.half, 0, whole)
	}
	whole := wholeRunes(p)
	c.consume(p[:whole])
	c.half = append(c.half, p[whole:]...)
}

// wholeRunes returns the length of p without a last character that is still arriving.
func wholeRunes(p []byte) int {
	for i := len(p) - 1; i >= 0 && i > len(p)-utf8.UTFMax; i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return i
		}
	}
	return len(p)
}

func (c *cleaner) flush() {
	c.consume(c.half)
	c.half = nil
	c.endBinary()
	c.state = ground
}

func (c *cleaner) consume(p []byte) {
	valid := utf8.Valid(p)
	for len(p) > 0 {
		if c.binary.active {
			p = c.skipBinary(p)
			continue
		}
		if c.state == ground && c.binary.score == 0 && !c.window.editing {
			if p = p[c.window.appendPlain(p, valid):]; len(p) == 0 {
				return
			}
		}
		r, size := utf8.DecodeRune(p)
		p = p[size:]
		if c.weigh(r, size) {
			c.step(r)
		}
	}
}

// appendPlain is the fast path: it appends text, less colours and the CR of
// CRLF, eight bytes at a time. It returns how much of p it took. Unless p is
// valid UTF-8, it takes only ASCII.
func (w *window) appendPlain(p []byte, valid bool) int {
	var suspect uint64
	if !valid {
		suspect = highs
	}
	i := 0
	if valid {
		i = plainPrefix(p)
	}
	n := len(w.text) + i
	text := append(slices.Grow(w.text, len(p)), p[:i]...)[:len(w.text)+len(p)]
	for i+8 <= len(p) {
		word := binary.LittleEndian.Uint64(p[i : i+8])
		binary.LittleEndian.PutUint64(text[n:n+8], word)
		special := highs&^plainBytes(word) | word&suspect
		if special == 0 {
			i, n = i+8, n+8
			continue
		}
		plain := bits.TrailingZeros64(special) / 8
		i, n = i+plain, n+plain
		if p[i] == '\r' && i+1 < len(p) && (p[i+1] == '\n' || p[i+1] == '\r') {
			i++
		} else if size := colourLength(p[i:]); size > 0 {
			i += size
		} else {
			break
		}
	}
	if valid { // leave no half character for the slow path
		half := i - runeStart(p, i)
		i, n = i-half, n-half
	}
	w.text = text[:n]
	return i
}

// plainBytes sets the top bit of each byte that is printable, a tab, a newline
// or not ASCII. Each sum carries into the top bit of the bytes that reach a bound.
func plainBytes(word uint64) uint64 {
	low := word &^ highs
	printable := (low + (0x80-' ')*ones) &^ (low + (0x80-del)*ones)
	tabOrNewline := (low + (0x80-'\t')*ones) &^ (low + (0x80-'\n'-1)*ones)
	return printable | tabOrNewline | word
}

// plainPrefix measures, in whole strides, a start of p that needs no cleaning: usually all of it.
func plainPrefix(p []byte) int {
	const stride = 32
	rest, le := p, binary.LittleEndian
	for len(rest) >= stride &&
		plainBytes(le.Uint64(rest))&plainBytes(le.Uint64(rest[8:]))&plainBytes(le.Uint64(rest[16:]))&plainBytes(le.Uint64(rest[24:]))&highs == highs {
		rest = rest[stride:]
	}
	return len(p) - len(rest)
}

// colourLength measures a sequence at the start of p that changes nothing at
// the end of the text: a colour, or the erase that gcc and grep put after one.
func colourLength(p []byte) int {
	if len(p) < 3 || p[0] != esc || p[1] != '[' {
		return 0
	}
	i := 2
	for i < len(p)-1 && '0' <= p[i] && p[i] <= ';' {
		i++
	}
	if p[i] == 'm' || p[i] == 'K' && i == 2 {
		return i + 1
	}
	return 0
}

func (c *cleaner) step(r rune) {
	switch {
	case r == esc:
		c.state = escape
	case c.state == command && r != '\n':
		if r == '\a' {
			c.state = ground
		}
	case c.state == ground || r < ' ' || r >= del:
		c.state = ground // an unterminated sequence ends here
		c.character(r)
	case c.state == control:
		c.controlByte(byte(r))
	case r < '0':
		c.state = intermediate
	case c.state == escape:
		c.escapeByte(byte(r))
	default:
		c.state = ground
	}
}

func (c *cleaner) character(r rune) {
	w := &c.window
	switch r {
	case '\n':
		w.lineFeed()
	case '\r', '\b':
		if c.binary.score >= doubtScore {
			return // what may be binary data must not overwrite text
		}
		if r == '\r' {
			w.toColumn(0)
		} else {
			w.left(1)
		}
	case '\a', 0x0e, 0x0f, del: // the bell and character set shifts show nothing
	case 0:
		w.put('␀')
	default:
		w.put(r)
	}
}

func (c *cleaner) escapeByte(b byte) {
	c.state = ground
	switch b {
	case '[':
		c.state, c.param, c.more, c.private = control, 0, false, false
	case ']', 'P', 'X', '^', '_', 'k':
		c.state = command
	case '7':
		c.window.save()
	case '8':
		c.window.restore()
	case 'M':
		c.window.up(1)
	case 'E':
		c.window.lineFeed()
	case 'c':
		c.window.startAfresh()
	}
}

func (c *cleaner) controlByte(b byte) {
	switch {
	case '0' <= b && b <= '9':
		if !c.more {
			c.param = min(c.param*10+int(b-'0'), maxParam)
		}
	case b == ';' || b == ':':
		c.more = true
	case b < '@':
		c.private = true
	default:
		c.state = ground
		if !c.private {
			c.apply(b)
		}
	}
}

func (c *cleaner) apply(final byte) {
	w, n := &c.window, max(c.param, 1)
	switch final {
	case 'A':
		w.up(n)
	case 'B':
		w.down(n)
	case 'C':
		w.right(n)
	case 'D':
		w.left(n)
	case 'E':
		w.down(n)
		w.toColumn(0)
	case 'F':
		w.up(n)
		w.toColumn(0)
	case 'G', '`':
		w.toColumn(n - 1)
	case 'H', 'f', 'd':
		w.startAfresh()
	case 'J':
		w.eraseScreen(c.param)
	case 'K':
		w.eraseLine(c.param)
	case 'P':
		w.splice(n, 0)
	case '@':
		w.splice(0, n)
	case 'X':
		w.splice(n, n)
	case 's':
		w.save()
	case 'u':
		w.restore()
	}
}

// preview returns the window's text as it would be if the output ended here.
func (c *cleaner) preview() []byte {
	if !c.binary.active {
		return c.window.text
	}
	ended := *c
	ended.window.text = bytes.Clone(c.window.text)
	ended.endBinary()
	return ended.window.text
}
