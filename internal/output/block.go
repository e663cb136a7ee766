package output

import "bytes"

const (
	// blockSize is how much is copied out under the lock and searched outside
	// it: a few milliseconds for a slow pattern.
	blockSize = 64 << 10
	// blockOverlap is the longest match that is sure to be found in a line longer than a block.
	blockOverlap = 1 << 10
)

// A block is a copy of whole lines, or of a piece of one huge line.
type block struct {
	text, fenced     []byte
	start, next      int  // offsets of this block and the one to follow
	cutStart, cutEnd bool // its line goes on before it, after it
}

// load copies the text at b.next, stopping at offset to, at the gap, or after about size bytes.
func (b *block) load(s *store, to, size int) {
	b.start, b.cutStart, b.cutEnd = b.next, b.cutEnd, false
	if s.inGap(b.start) {
		b.start, b.cutStart = s.gap.to, s.byteAt(s.gap.to-1) != '\n'
	}
	if b.start < s.gap.from {
		to = min(to, s.gap.from)
	}
	b.next = max(b.start, min(to, s.end, b.start+size))
	b.text = s.read(b.text[:0], b.start, b.next)
	if len(b.text) == size {
		b.endAt(size - 1)
	}
}

// endAt makes the next block start at the last line start within n bytes, or
// else overlap the last of those. What follows is left out of this one.
func (b *block) endAt(n int) {
	if i := bytes.LastIndexByte(b.text[:n], '\n'); i >= 0 {
		b.text, b.next, b.cutEnd = b.text[:i+1], b.start+i+1, false
		return
	}
	b.text = b.text[:runeStart(b.text, n)]
	b.next, b.cutEnd = b.start+runeStart(b.text, max(0, n-blockOverlap)), true
}

// fence puts a NUL at the cut ends of a line, so that ^ and $ do not match there.
func (b *block) fence(text []byte, start, end bool) []byte {
	if len(text) == 0 || !start && !end {
		return text
	}
	b.fenced = b.fenced[:0]
	if start {
		b.fenced = append(b.fenced, 0)
	}
	b.fenced = append(b.fenced, text...)
	if end {
		b.fenced = append(b.fenced, 0)
	}
	return b.fenced
}
