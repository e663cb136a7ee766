package term

import (
	"bytes"
	"unicode/utf8"
)

const (
	esc = 0x1b
	bel = 0x07

	// maxSequence bounds what is held while a sequence is unfinished. Only
	// images and clipboard contents are longer, and they draw no text.
	maxSequence = 4096
	// maxParam is beyond every size and mode number, and keeps sums from overflowing.
	maxParam = 9999
)

type tokenKind int

const (
	unfinished tokenKind = iota
	plain                // text, control characters, and sequences that stay within a line
	sequence             // any other whole escape sequence
	ignored              // a broken sequence, or part of an overlong one
)

// A scanner cuts a byte stream into tokens, wherever its writes were split.
type scanner struct {
	held     []byte // an unfinished sequence or character
	inString bool   // within an overlong string
}

// scan visits each token that p finishes, with the offset in p of its end.
func (s *scanner) scan(p []byte, visit func(kind tokenKind, token []byte, end int)) {
	size := len(p)
	if len(s.held) > 0 {
		p = append(s.held, p...)
	}
	for len(p) > 0 {
		kind, n := s.next(p)
		if kind == unfinished {
			break
		}
		if n > 0 {
			visit(kind, p[:n], max(0, size-len(p)+n))
		}
		p = p[n:]
	}
	s.held = append(s.held[:0], p...)
}

func (s *scanner) next(p []byte) (tokenKind, int) {
	if s.inString {
		n := stringLength(p)
		s.inString = n == len(p)
		return ignored, n
	}
	if n := plainLength(p); n > 0 {
		return plain, n
	}
	if p[0] != esc {
		return unfinished, 0
	}
	kind, n := measure(p[:min(len(p), maxSequence)])
	if kind == unfinished && len(p) >= maxSequence {
		s.inString = opensString(p[1])
		return ignored, maxSequence - 1 // the last byte may begin the terminator
	}
	return kind, n
}

// plainLength measures the plain token that starts p. Floods spend their time here.
func plainLength(p []byte) int {
	for n := 0; ; {
		i := bytes.IndexByte(p[n:], esc)
		if i < 0 {
			return wholeRunes(p)
		}
		n += i
		length := inlineLength(p[n:])
		if length == 0 {
			return n
		}
		n += length
	}
}

// inlineLength measures a sequence that sets the pen, or erases or moves
// within the cursor's line. It is 0 for any other.
func inlineLength(p []byte) int {
	if len(p) < 3 || p[1] != '[' {
		return 0
	}
	for i, c := range p[2:min(len(p), maxSequence)] {
		if c >= '0' && c <= ';' {
			continue
		}
		if c == 'm' || c == 'K' || c == 'G' || c == 'C' || c == 'D' {
			return i + 3
		}
		break
	}
	return 0
}

// wholeRunes is the length of p without an unfinished last character.
func wholeRunes(p []byte) int {
	for i := len(p) - 1; i >= max(0, len(p)-utf8.UTFMax); i-- {
		if !utf8.FullRune(p[i:]) {
			return i
		}
	}
	return len(p)
}

// measure finds the end of the escape sequence that starts p.
func measure(p []byte) (tokenKind, int) {
	if len(p) < 2 {
		return unfinished, 0
	}
	if opensString(p[1]) {
		return measureString(p)
	}
	n, firstFinal := 1, byte('0')
	if p[1] == '[' {
		n, firstFinal = 2, '@'
	}
	for ; n < len(p); n++ {
		if p[n] < ' ' || p[n] > '~' {
			return ignored, n
		}
		if p[n] >= firstFinal {
			return sequence, n + 1
		}
	}
	return unfinished, 0
}

func opensString(c byte) bool {
	return c == ']' || c == 'P' || c == 'X' || c == '^' || c == '_'
}

func measureString(p []byte) (tokenKind, int) {
	n := 2 + stringLength(p[2:])
	switch rest := p[n:]; {
	case len(rest) == 0 || len(rest) == 1 && rest[0] == esc:
		return unfinished, 0
	case rest[0] == bel:
		return sequence, n + 1
	case rest[0] == esc && rest[1] == '\\':
		return sequence, n + 2
	}
	return ignored, n
}

// stringLength measures a string's body. A line feed ends it too, so that a
// missing terminator swallows no later line.
func stringLength(p []byte) int {
	if n := bytes.IndexAny(p, "\a\x1b\n\x18\x1a"); n >= 0 {
		return n
	}
	return len(p)
}

// A csi is a parsed control sequence: ESC [ ? 1 ; 2 $ p has the name "?$p".
type csi struct {
	name   string
	params []int
}

// parseCSI reads a whole sequence. The name is empty if it is of another kind.
func parseCSI(seq []byte) csi {
	if seq[1] != '[' {
		return csi{}
	}
	name, params := make([]byte, 0, 4), make([]int, 1, 4)
	for _, c := range seq[2:] {
		switch last := len(params) - 1; {
		case c >= '0' && c <= '9':
			params[last] = min(params[last]*10+int(c-'0'), maxParam)
		case c == ';' || c == ':':
			params = append(params, 0)
		default:
			name = append(name, c)
		}
	}
	return csi{string(name), params}
}

// param returns parameter i, or fallback if it is missing or zero.
func (c csi) param(i, fallback int) int {
	if i >= len(c.params) || c.params[i] == 0 {
		return fallback
	}
	return c.params[i]
}
