package output

import (
	"fmt"
	"unicode/utf8"
)

// A byte that is not text raises a score by badWeight and any other lowers it
// by one. It climbs only where over a third of the bytes are bad, which spares
// Latin-1 and NUL-separated names.
const (
	badWeight = 2
	// doubtScore is more than one stray byte, or a half character, reaches.
	doubtScore = 4 * badWeight
	// binaryScore is where output counts as binary: past a short run of stray bytes.
	binaryScore = 24 * badWeight
	// maxScore is how much text in a row ends binary output: more than most strings in a program file.
	maxScore = 256
)

// A binaryRun follows output that is, or may turn out to be, binary.
type binaryRun struct {
	score  int
	active bool
	start  int    // the window's length when the score left 0
	size   int    // bytes since then
	text   []byte // while active, what followed the last bad byte
}

func isBad(r rune, size int) bool {
	const textControls = 1<<'\a' | 1<<'\b' | 1<<'\t' | 1<<'\n' | 1<<'\v' | 1<<'\f' | 1<<'\r' | 1<<0x0e | 1<<0x0f | 1<<esc
	if r < ' ' {
		return textControls>>r&1 == 0
	}
	return r == utf8.RuneError && size == 1
}

// weigh scores a character and reports whether the output is still text. If
// not, it takes back what the run has already shown.
func (c *cleaner) weigh(r rune, size int) bool {
	b := &c.binary
	if !isBad(r, size) {
		b.score, b.size = max(0, b.score-1), b.size+size
		return true
	}
	if b.score == 0 {
		b.start, b.size = c.window.length(), 0
	}
	b.score, b.size = b.score+badWeight, b.size+size
	if b.score < binaryScore {
		return true
	}
	b.active, b.score = true, maxScore
	c.window.retract(b.start)
	return false
}

// skipBinary counts binary data and returns what follows its end.
func (c *cleaner) skipBinary(p []byte) []byte {
	b := &c.binary
	score, i, textFrom := b.score, 0, 0
	for i < len(p) && score > 0 {
		r, size := utf8.DecodeRune(p[i:])
		i += size
		if isBad(r, size) {
			score, textFrom = min(score+badWeight, maxScore), i
		} else {
			score--
		}
	}
	if textFrom > 0 {
		b.size, b.text = b.size+len(b.text)+textFrom, b.text[:0]
	}
	b.score, b.text = score, append(b.text, p[textFrom:i]...)
	if score == 0 {
		c.endBinary()
	}
	return p[i:]
}

// endBinary sums up the binary data on a line of its own, and shows the text after it.
func (c *cleaner) endBinary() {
	run := c.binary
	if !run.active {
		return
	}
	c.binary, c.state = binaryRun{}, ground
	c.window.startAfresh()
	c.window.text = fmt.Appendf(c.window.text, "[binary output: %d bytes]\n", run.size)
	c.window.startAfresh()
	c.consume(run.text)
}
