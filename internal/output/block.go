package output

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// blockSize is how much is copied out under the lock and searched outside
	// it: a few milliseconds for a slow pattern.
	blockSize = 64 << 10
	// blockOverlap is the longest match that is sure to be found in a line longer than a block.
	blockOverlap = 1 << 10
)

// A block is a copy of whole lines, or of a piece of one huge line.
type block struct {
	text             []byte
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
func fence(text []byte, start, end bool) []byte {
	if start {
		text = slices.Concat([]byte{0}, text)
	}
	if end {
		text = append(slices.Clip(text), 0)
	}
	return text
}

// A sieve finds the places where a pattern may match, by literals of which
// every match holds one. That is many times faster than package regexp.
type sieve struct {
	finder
	fold   bool
	text   []byte
	folded []byte
}

func newSieve(re *regexp.Regexp) *sieve {
	s := &sieve{}
	tree, err := syntax.Parse(re.String(), syntax.Perl)
	if err != nil {
		return s
	}
	for _, literal := range requiredLiterals(tree) {
		text := string(literal.Rune)
		s.needles = append(s.needles, []byte(text))
		if literal.Flags&syntax.FoldCase != 0 {
			s.fold = true
		}
	}
	if s.fold {
		// Two letters outside ASCII fold into it: the Kelvin sign and the long s.
		s.needles = append(s.needles, []byte("\u212a"), []byte("\u017f"))
		for i, needle := range s.needles {
			s.needles[i] = foldCase(nil, needle)
		}
	}
	return s
}

// requiredLiterals returns literals of which every match holds one, or nil.
func requiredLiterals(re *syntax.Regexp) (literals []*syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		text := string(re.Rune)
		if re.Flags&syntax.FoldCase == 0 || !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
			return []*syntax.Regexp{re}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return requiredLiterals(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if found := requiredLiterals(sub); shortest(found) > shortest(literals) {
				literals = found
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			found := requiredLiterals(sub)
			if found == nil {
				return nil
			}
			literals = append(literals, found...)
		}
	}
	return literals
}

func shortest(literals []*syntax.Regexp) (n int) {
	for i, literal := range literals {
		if i == 0 || len(literal.Rune) < n {
			n = len(literal.Rune)
		}
	}
	return n
}

// foldCase sets the lower-case bit of every byte. That confuses some
// punctuation too, which only lets a few more lines through.
func foldCase(dst, text []byte) []byte {
	dst = append(dst[:0], text...)
	rest := dst
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|0x2020202020202020)
	}
	for i := range rest {
		rest[i] |= 0x20
	}
	return dst
}

func (s *sieve) load(text []byte) {
	s.reset()
	if s.text = text; s.fold {
		s.folded = foldCase(s.folded, text)
		s.text = s.folded
	}
}

// candidate returns the first place from here on that may be in a match, or the text's length.
func (s *sieve) candidate(from int) int {
	if len(s.needles) > 0 {
		from, _ = s.find(s.text, from)
	}
	return from
}
