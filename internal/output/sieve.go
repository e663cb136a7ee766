package output

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// ones and highs have the lowest and the highest bit of each of eight bytes set.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// index is bytes.Index, several times faster when the needle starts with a
// common letter: it tests the first and the last byte at eight places at once.
func index(text, needle []byte) int {
	at, last := bytes.IndexByte(text, needle[0]), len(needle)-1
	if at < 0 || last == 0 {
		return at
	}
	firstByte, lastByte := uint64(needle[0])*ones, uint64(needle[last])*ones
	for ; at+last+8 <= len(text); at += 8 {
		differs := (binary.LittleEndian.Uint64(text[at:at+8]) ^ firstByte) | (binary.LittleEndian.Uint64(text[at+last:at+last+8]) ^ lastByte)
		for same := (differs - ones) &^ differs & highs; same != 0; same &= same - 1 {
			if i := at + bits.TrailingZeros64(same)/8; bytes.HasPrefix(text[i:], needle) {
				return i
			}
		}
	}
	if i := bytes.Index(text[at:], needle); i >= 0 {
		return at + i
	}
	return -1
}

// A finder finds the first of several needles, searching for each only once per stretch of text.
type finder struct {
	needles [][]byte
	next    []int // where each needle is next, or -1 if unknown
}

func (f *finder) reset() {
	f.next = f.next[:0]
	for range f.needles {
		f.next = append(f.next, -1)
	}
}

// find returns the first place at or after from that holds a needle, or
// len(text). Between resets text must not change, nor from decrease.
func (f *finder) find(text []byte, from int) (at, needle int) {
	at = len(text)
	for i := range f.needles {
		if f.next[i] < from {
			f.next[i] = len(text)
			if found := index(text[from:], f.needles[i]); found >= 0 {
				f.next[i] = from + found
			}
		}
		if f.next[i] < at {
			at, needle = f.next[i], i
		}
	}
	return at, needle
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
