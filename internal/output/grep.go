package output

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"
)

// maxGrepWidth keeps one minified line from crowding out the other matches.
const maxGrepWidth = 2000

// A hit is a matching line.
type hit struct {
	line int
	at   int // the offset of the match
}

// search yields the matching lines, and for the first few where the match is.
// It holds the lock only to copy a block.
func (l *Log) search(re *regexp.Regexp, within span, located int) iter.Seq[hit] {
	return func(yield func(hit) bool) {
		sieve, last := newSieve(re), -1
		for b := (block{next: within.from}); b.next < within.to; {
			l.lockFresh()
			b.load(&l.store, within.to, blockSize)
			line := l.store.lineAt(min(b.start, l.store.end))
			l.mu.Unlock()
			if len(b.text) == 0 {
				return
			}
			sieve.load(b.text)
			for from := 0; ; line++ {
				at := sieve.candidate(from)
				if at >= len(b.text) {
					break
				}
				start := from + bytes.LastIndexByte(b.text[from:at], '\n') + 1
				line += bytes.Count(b.text[from:start], newline)
				text, _, _ := bytes.Cut(b.text[start:], newline)
				from = min(start+len(text)+1, len(b.text))
				text = b.fence(text, b.cutStart && start == 0, b.cutEnd)
				if line == last || !re.Match(text) {
					continue
				}
				if last, located = line, located-1; located >= 0 {
					start += re.FindIndex(text)[0]
				}
				if !yield(hit{line, b.start + start}) {
					return
				}
			}
		}
	}
}

// Grep returns the matching lines from offset on, numbered like grep -n but
// from 0, with context lines around each. It shows count of them, or with 0 as
// many as fit in limit bytes.
func (l *Log) Grep(re *regexp.Regexp, offset, count, context, limit int) Excerpt {
	fit := limit/len("0:\n") + 1
	if count <= 0 || count > fit {
		count = fit
	}
	l.lockFresh()
	within := span{l.store.lineStart(offset), l.store.end}
	l.mu.Unlock()

	e := Excerpt{Offset: max(offset, 0)}
	var hits []hit // one more than is shown, to tell where to go on
	for h := range l.search(re, within, count) {
		if e.Matches++; len(hits) <= count {
			hits = append(hits, h)
		}
	}

	l.lockFresh()
	defer l.mu.Unlock()
	e.TotalLines, e.DroppedLines = l.store.lines(), l.store.dropped(0, l.store.end)
	l.store.listHits(&e, hits, count, max(0, min(context, fit)), limit)
	return e
}

func (s *store) listHits(e *Excerpt, hits []hit, count, context, limit int) {
	var text []byte
	next := 0 // the first line not yet shown
	for i := 0; i < len(hits); i++ {
		h := hits[i]
		if i == count {
			e.NextOffset = h.line
			break
		}
		lines := span{max(h.line-context, next), min(h.line+context+1, e.TotalLines)}
		if i+1 < len(hits) {
			lines.to = min(lines.to, hits[i+1].line)
		}
		longer := text
		if context > 0 && i > 0 && lines.from > next {
			longer = append(longer, "--\n"...)
		}
		longer, clipped := s.appendGroup(longer, h, lines, limit)
		e.Cut = e.Cut || clipped || len(longer) > limit
		if len(longer) > limit && i > 0 {
			e.NextOffset = h.line
			break
		}
		if len(longer) > limit && context > 0 { // the first match must show: try with less context
			context, i = context/2, i-1
			continue
		}
		if i == 0 {
			e.Offset = lines.from
		}
		text, next = longer, lines.to
	}
	e.Text = string(text)
}

// appendGroup appends a hit and the lines around it, giving up once past limit.
func (s *store) appendGroup(text []byte, h hit, lines span, limit int) (_ []byte, clipped bool) {
	for line := lines.from; line < lines.to && len(text) <= limit; line++ {
		shown, separator := hit{line: line}, '-'
		if line == h.line {
			shown, separator = h, ':'
		}
		longer, cut := s.appendNumbered(text, shown, separator, min(maxGrepWidth, limit/2))
		text, clipped = longer, clipped || cut
	}
	return text, clipped
}

// appendNumbered appends a line after its number: at most width bytes of it, around the match.
func (s *store) appendNumbered(text []byte, h hit, separator rune, width int) (_ []byte, clipped bool) {
	line := span{s.lineStart(h.line), s.lineStart(h.line + 1)}
	if s.kept(line.from, line.to) == 0 {
		return text, false
	}
	if s.byteAt(line.to-1) == '\n' {
		line.to--
	}
	part := line
	if part.from < s.gap.to && part.to > s.gap.from { // show the side of the gap that has the match
		if h.at >= s.gap.to || part.from >= s.gap.from {
			part.from = min(s.gap.to, part.to)
		} else {
			part.to = s.gap.from
		}
	}
	part.from = s.nextRune(max(part.from, min(h.at-width/2, part.to-width)))
	part.to = max(part.from, s.prevRune(min(part.to, part.from+width)))
	text = fmt.Appendf(text, "%d%c", h.line, separator)
	if part.from > line.from {
		text = append(text, "[...]"...)
	}
	text = s.read(text, part.from, part.to)
	if part.to < line.to {
		text = append(text, "[...]"...)
	}
	return append(text, '\n'), part != line
}
