package term

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf8"
)

const (
	// maxPenChanges bounds the distinct pen changes kept from skipped text. Only
	// a colour gradient has more, and there each one replaces the last.
	maxPenChanges = 64
	// longLine takes a millisecond to emulate. A longer line is skipped in part,
	// a row's worth of characters at a time, which may shift the rest sideways
	// if they differ in width.
	longLine = 8 << 10
)

// skipScrolled shortens plain output, in place, to a part that leaves the same
// screen. Two screenfuls are enough: one takes the cursor to the bottom from
// wherever it was, and the other scrolls away everything older.
func skipScrolled(text []byte, cols, rows int) []byte {
	cut := lastRows(text, cols, 2*rows)
	if cut == 0 {
		return text
	}
	lead := penChanges(text[:cut])
	if bytes.IndexByte(text[:cut], '\n') >= 0 {
		lead = append(lead, '\r')
	}
	return slices.Replace(text, 0, cut, lead...)
}

// lastRows returns an offset after which text moves down at least rows rows, or 0.
func lastRows(text []byte, cols, rows int) int {
	for end := len(text); end > 0; rows-- {
		start := bytes.LastIndexByte(text[:end], '\n') + 1
		if line := bytes.TrimSuffix(text[start:end], []byte("\r")); len(line) > cols {
			_, chars := walk(line, math.MaxInt)
			rows -= max(0, chars-1) / cols
			if rows < 0 && len(line) > longLine {
				offset, _ := walk(line, -rows*cols)
				return start + offset
			}
		}
		// The column is known only after a carriage return; a flood cannot wait for one.
		if rows <= 0 && (bytes.HasSuffix(text[:start], []byte("\r\n")) || len(text)-start > longLine) {
			return start
		}
		end = start - 1
	}
	return 0
}

// walk passes up to limit characters of a line, and returns where it stopped
// and how many there were. A line that may overwrite itself counts as none.
func walk(line []byte, limit int) (offset, chars int) {
	for ; offset < len(line); offset++ {
		switch c := line[offset]; {
		case c >= ' ' && utf8.RuneStart(c):
			if chars == limit {
				return offset, chars
			}
			chars++
		case c == '\r' || c == '\b':
			return 0, 0
		case c == esc:
			offset += inlineLength(line[offset:]) - 1
			if line[offset] != 'm' && line[offset] != 'K' {
				return 0, 0
			}
		}
	}
	return offset, chars
}

// penChanges returns the sequences in text that decide the pen at its end:
// the last use of each since the last reset.
func penChanges(text []byte) []byte {
	if bytes.IndexByte(text, esc) < 0 {
		return nil // much quicker than the search backwards
	}
	var changes [][]byte
	for len(changes) < maxPenChanges {
		i := bytes.LastIndexByte(text, esc)
		if i < 0 {
			break
		}
		seq := text[i : i+inlineLength(text[i:])]
		text = text[:i]
		if seq[len(seq)-1] != 'm' || slices.ContainsFunc(changes, func(c []byte) bool { return bytes.Equal(c, seq) }) {
			continue
		}
		changes = append(changes, seq)
		if parseCSI(seq).params[0] == 0 {
			break
		}
	}
	slices.Reverse(changes)
	return slices.Concat(changes...)
}
