package output

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"sync"
	"unicode/utf8"
)

// chunkSize keeps finding a line within a chunk to microseconds, and the slack
// of a shrunken log small.
const chunkSize = 16 << 10

var newline = []byte{'\n'}

// A chunk holds the text from a multiple of chunkSize on.
type chunk struct {
	start int
	line  int // newlines before start
	text  []byte
}

// spareChunks spares a flood from making garbage.
var spareChunks = sync.Pool{New: func() any { return &chunk{text: make([]byte, 0, chunkSize)} }}

func recycle(chunks []*chunk) {
	for _, c := range chunks {
		if cap(c.text) >= chunkSize {
			spareChunks.Put(c)
		}
	}
}

// A span is a range of offsets.
type span struct{ from, to int }

// A store is text with at most one gap. Offsets and line numbers count from
// the first byte ever written, so the gap shifts neither.
type store struct {
	chunks []*chunk
	gap    span // dropped text; both ends are character boundaries
	fixed  int  // text from here on is provisional
	end    int
}

func (s *store) append(p []byte) {
	for len(p) > 0 {
		if len(s.chunks) == 0 {
			s.chunks = []*chunk{{}} // grown on demand: most logs are tiny
		}
		last := s.chunks[len(s.chunks)-1]
		n := min(len(p), chunkSize-len(last.text))
		last.text = append(last.text, p[:n]...)
		s.end, p = s.end+n, p[n:]
		if len(last.text) == chunkSize {
			next := spareChunks.Get().(*chunk)
			*next = chunk{s.end, last.line + bytes.Count(last.text, newline), next.text[:0]}
			s.chunks = append(s.chunks, next)
		}
	}
}

// rewind removes the provisional text.
func (s *store) rewind() {
	if s.end == s.fixed {
		return
	}
	i := s.chunkAt(s.fixed)
	recycle(s.chunks[i+1:])
	s.chunks = slices.Delete(s.chunks, i+1, len(s.chunks))
	s.chunks[i].text = s.chunks[i].text[:s.fixed%chunkSize]
	s.end = s.fixed
}

// shrink widens the gap until about keep bytes are left, a quarter of them at
// the start. It cuts between lines where that costs little.
func (s *store) shrink(keep int) {
	if s.kept(0, s.end) <= keep {
		return
	}
	from := s.gap.from
	if s.gap.to == 0 || from > keep/4 {
		from = s.cutBefore(min(keep/4, s.fixed), keep/16)
	}
	to := min(s.cutAfter(max(s.end-(keep-from), s.gap.to), keep/16), s.fixed)
	if to <= from {
		return
	}
	s.gap = span{from, to}
	if i, j := s.chunkAt(from)+1, s.chunkAt(to); i < j {
		recycle(s.chunks[i:j])
		s.chunks = slices.Delete(s.chunks, i, j)
	}
}

func (s *store) chunkAt(offset int) int {
	return sort.Search(len(s.chunks), func(i int) bool { return s.chunks[i].start > offset }) - 1
}

func (s *store) inGap(offset int) bool { return s.gap.from <= offset && offset < s.gap.to }

// kept counts the bytes between two offsets that were not dropped.
func (s *store) kept(from, to int) int {
	return to - from - max(0, min(to, s.gap.to)-max(from, s.gap.from))
}

// forward returns the offset n kept bytes after from.
func (s *store) forward(from, n int) int {
	if from < s.gap.to && from+n > s.gap.from {
		n += s.gap.to - max(from, s.gap.from)
	}
	return min(from+n, s.end)
}

// backward returns the offset n kept bytes before to.
func (s *store) backward(to, n int) int {
	if to > s.gap.from && to-n < s.gap.to {
		n += min(to, s.gap.to) - s.gap.from
	}
	return max(to-n, 0)
}

// read appends the text between two offsets on the same side of the gap.
func (s *store) read(dst []byte, from, to int) []byte {
	for i := s.chunkAt(from); from < to; i++ {
		c := s.chunks[i]
		part := c.text[from-c.start : min(to-c.start, len(c.text))]
		dst, from = append(dst, part...), from+len(part)
	}
	return dst
}

// text returns what lies between two offsets, with a marker for the gap.
func (s *store) text(from, to int) string {
	text := make([]byte, 0, s.kept(from, to))
	if from < s.gap.to && to > s.gap.from {
		text = s.read(text, from, s.gap.from)
		start := max(from, s.gap.from)
		text = appendMarker(text, s.dropped(start, s.gap.to), s.gap.to-start, "dropped")
		from = s.gap.to
	}
	return string(s.read(text, from, to))
}

// appendMarker stands in for missing lines, or for missing bytes of one line.
func appendMarker(text []byte, lines, size int, why string) []byte {
	if lines == 0 {
		return fmt.Appendf(text, "[... %d bytes %s ...]", size, why)
	}
	if len(text) > 0 && !bytes.HasSuffix(text, newline) {
		text = append(text, '\n')
	}
	if lines == 1 {
		return fmt.Appendf(text, "[... 1 line %s ...]\n", why)
	}
	return fmt.Appendf(text, "[... %d lines %s ...]\n", lines, why)
}

// dropped counts the lines of the gap, if it lies between two offsets.
func (s *store) dropped(from, to int) int {
	if from >= s.gap.to || to <= s.gap.from {
		return 0
	}
	return s.lineAt(s.gap.to) - s.lineAt(s.gap.from)
}

// lineAt returns the number of the line at offset. Inside the gap, that is the first line after it.
func (s *store) lineAt(offset int) int {
	if offset == 0 {
		return 0
	}
	if offset > s.gap.from && offset < s.gap.to {
		offset = s.gap.to
	}
	c := s.chunks[s.chunkAt(offset)]
	return c.line + bytes.Count(c.text[:offset-c.start], newline)
}

// lines counts all lines, an unfinished last one included.
func (s *store) lines() int {
	n := s.lineAt(s.end)
	if s.end > 0 && s.byteAt(s.end-1) != '\n' {
		n++
	}
	return n
}

// lineStart returns the offset of line n: one inside the gap if its start was
// dropped, and the end if there is no such line.
func (s *store) lineStart(n int) int {
	if n <= 0 {
		return 0
	}
	if n > s.lineAt(s.end) {
		return s.end
	}
	c := s.chunks[sort.Search(len(s.chunks), func(i int) bool { return s.chunks[i].line >= n })-1]
	if at := skipLines(c.text, n-c.line); at >= 0 {
		if at += c.start; at <= s.gap.from || at >= s.gap.to {
			return at
		}
	}
	return s.gap.to - 1
}

// skipLines returns the index after the nth newline, or -1.
func skipLines(text []byte, n int) int {
	const stride = 256 // counting is far quicker than finding short lines one by one
	at := 0
	for ; at+stride < len(text); at += stride {
		count := bytes.Count(text[at:at+stride], newline)
		if count >= n {
			break
		}
		n -= count
	}
	for ; n > 0; n-- {
		i := bytes.IndexByte(text[at:], '\n')
		if i < 0 {
			return -1
		}
		at += i + 1
	}
	return at
}

// byteAt returns 0 where there is no text.
func (s *store) byteAt(offset int) byte {
	if offset >= s.end {
		return 0
	}
	c := s.chunks[s.chunkAt(offset)]
	if offset-c.start >= len(c.text) {
		return 0
	}
	return c.text[offset-c.start]
}

func (s *store) prevRune(offset int) int {
	for !s.inGap(offset) && !utf8.RuneStart(s.byteAt(offset)) {
		offset--
	}
	return offset
}

func (s *store) nextRune(offset int) int {
	for !s.inGap(offset) && !utf8.RuneStart(s.byteAt(offset)) {
		offset++
	}
	return offset
}

// cutBefore returns the last line start within slack bytes before offset, or else a character boundary.
func (s *store) cutBefore(offset, slack int) int {
	if start := s.lineStart(s.lineAt(offset)); start <= offset && offset-start <= slack {
		return start
	}
	return s.prevRune(offset)
}

// cutAfter returns the first line start within slack bytes after offset, or else a character boundary.
func (s *store) cutAfter(offset, slack int) int {
	if offset == 0 || s.byteAt(offset-1) == '\n' {
		return offset
	}
	if start := s.lineStart(s.lineAt(offset) + 1); start < s.end && start-offset <= slack {
		return start
	}
	return s.nextRune(offset)
}
