package output

import (
	"bytes"
	"regexp"
	"sync"
)

const (
	// maxErrorLines and errorLineWidth keep the lines picked from a gap to a glance.
	maxErrorLines  = 10
	errorLineWidth = 200
	// markerRoom is enough for a marker with any count.
	markerRoom = 50
)

var errorLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(error|exception)\b|\b(err!|(fail(ed|ure)?|fatal|panic(ked)?|traceback|segmentation fault|undefined reference)\b)`)
})

// An Excerpt is part of a log.
type Excerpt struct {
	Text       string
	Offset     int // number, from 0, of the first line in Text
	NextOffset int // where to go on when Page or Grep stopped before the end; else 0

	TotalLines   int
	OmittedLines int // left out by Drain, and still in the log
	DroppedLines int // gone: from the whole log, or for Drain from the unread text
	OmittedFrom  int // the first omitted line

	Cut     bool // a limit kept lines, or part of a huge line, out of Text
	Matches int  // Grep only: all matching lines from the offset on
}

// A bookmark is a place in text whose end may yet be redrawn.
type bookmark struct {
	fixed int
	seen  []byte // the provisional text after fixed
	line  int    // the line that seen ends in
}

func (s *store) bookmark() bookmark {
	return bookmark{s.fixed, s.read(nil, s.fixed, s.end), s.lineAt(s.end)}
}

// find returns where new text starts: after what was seen, or at the first line of it that has changed.
func (b bookmark) find(s *store) int {
	end := b.fixed + len(b.seen)
	if s.kept(b.fixed, end) < len(b.seen) {
		return s.nextRune(min(end, s.end))
	}
	now := s.read(nil, min(b.fixed, s.end), min(end, s.end))
	at := b.fixed
	for line := range bytes.Lines(b.seen) {
		if !bytes.HasPrefix(now[at-b.fixed:], line) {
			break
		}
		at += len(line)
	}
	return min(at, s.end)
}

// Drain returns the unread text: whole up to limit bytes, else its head and
// tail. If the command failed, error-looking lines from between them are shown too.
func (l *Log) Drain(limit int, failed bool) Excerpt {
	e, head, middle := l.takeUnread(limit)
	if failed && e.OmittedLines > 0 {
		head = l.appendErrorLines(head, middle, min(errorLineWidth, limit/(2*maxErrorLines)))
	}
	e.Text = string(head) + e.Text
	return e
}

// takeUnread marks everything as read. The text is head, then the excerpt's own.
func (l *Log) takeUnread(limit int) (e Excerpt, head []byte, middle span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cleaner.endBinary()
	l.cleaner.window.freeze()
	l.stale = true
	l.refresh()

	s := &l.store
	from := l.drained.find(s)
	if s.inGap(from) { // only the unread part of the gap is a loss
		e.DroppedLines = max(0, s.lineAt(s.gap.to)-l.drained.line)
		head, from = appendMarker(nil, e.DroppedLines, s.gap.to-from, "dropped"), s.gap.to
	}
	l.drained = s.bookmark()
	e.Offset, e.TotalLines = s.lineAt(from), s.lines()
	e.DroppedLines += s.dropped(from, s.end)
	if e.Cut = s.kept(from, s.end) > limit; e.Cut {
		middle = s.middle(from, s.end, limit/5)
		e.OmittedFrom, e.OmittedLines = s.lineAt(middle.from), s.keptLines(middle)
		head, from = append(head, s.textBefore(from, middle)...), middle.to
	}
	e.Text = s.text(from, s.end)
	return e, head, middle
}

func (s *store) keptLines(within span) int {
	return max(0, s.lineAt(within.to)-s.lineAt(within.from)-s.dropped(within.from, within.to))
}

// middle returns what to leave out so that about n bytes stay on either side.
func (s *store) middle(from, to, n int) span {
	m := span{s.cutBefore(s.forward(from, n), n/2), s.cutAfter(s.backward(to, n), n/2)}
	// The gap is marked once: on one side, or as part of the middle.
	if m.from > s.gap.from && m.from < s.gap.to {
		m.from = max(from, s.gap.from)
	}
	if m.to > s.gap.from && m.to < s.gap.to {
		m.to = min(to, s.gap.to)
	}
	m.to = min(m.to, to)
	return m
}

// textBefore returns the text up to a middle, and markers in place of that.
func (s *store) textBefore(from int, middle span) []byte {
	var text []byte
	if from < middle.from {
		text = []byte(s.text(from, middle.from))
	}
	kept, dropped := s.kept(middle.from, middle.to), s.dropped(middle.from, middle.to)
	text = appendMarker(text, s.keptLines(middle), kept, "omitted")
	if gone := middle.to - middle.from - kept; gone > 0 {
		text = appendMarker(text, dropped, gone, "dropped")
	}
	return text
}

func (l *Log) appendErrorLines(text []byte, within span, width int) []byte {
	var hits []hit
	for h := range l.search(errorLine(), within, maxErrorLines) {
		if hits = append(hits, h); len(hits) == maxErrorLines {
			break
		}
	}
	if len(hits) == 0 {
		return text
	}
	l.lockFresh()
	defer l.mu.Unlock()
	text = append(text, "[error-looking lines among them:]\n"...)
	for _, h := range hits {
		text, _ = l.store.appendNumbered(text, h, ':', width)
	}
	return append(text, "[...]\n"...)
}

// End returns the last count lines, or as many of the last as fit in limit bytes.
func (l *Log) End(count, limit int) Excerpt {
	l.lockFresh()
	defer l.mu.Unlock()
	s := &l.store
	offset := max(s.lines()-count, 0)
	if s.kept(s.lineStart(offset), s.end) > limit {
		offset = min(s.lineAt(s.backward(s.end, limit))+1, s.lines()-1)
	}
	return s.page(offset, count, limit)
}

// Page returns count lines from offset: the last ones if offset is negative,
// and all to the end if count is 0. It stops at a line before limit bytes, and
// cuts a first line that is longer than that in its middle.
func (l *Log) Page(offset, count, limit int) Excerpt {
	l.lockFresh()
	defer l.mu.Unlock()
	return l.store.page(offset, count, limit)
}

func (s *store) page(offset, count, limit int) Excerpt {
	e := Excerpt{TotalLines: s.lines(), DroppedLines: s.dropped(0, s.end)}
	if count <= 0 || count > e.TotalLines {
		count = e.TotalLines
	}
	if offset < 0 {
		offset = e.TotalLines - count
	}
	if offset >= e.TotalLines {
		e.Offset = offset
		return e
	}
	from := s.lineStart(offset)
	e.Offset = s.lineAt(from)
	to := s.lineStart(e.Offset + count)
	if e.Cut = s.kept(from, to) > limit; e.Cut {
		to = s.lineStart(max(e.Offset+1, s.lineAt(s.forward(from, limit))))
	}
	if s.kept(from, to) > limit {
		middle := s.middle(from, to, max(0, limit/2-markerRoom))
		e.Text = string(s.textBefore(from, middle)) + s.text(middle.to, to)
	} else {
		e.Text = s.text(from, to)
	}
	if to < s.end {
		e.NextOffset = s.lineAt(to)
	}
	return e
}
