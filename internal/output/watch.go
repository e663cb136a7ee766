package output

import (
	"bytes"
	"regexp"
)

// A Watch is a cursor that looks for a pattern in a log. It is for one goroutine.
type Watch struct {
	log     *Log
	re      *regexp.Regexp
	sieve   *sieve
	after   bookmark
	block   block // its next is where text may be new or may have changed
	echo    echo
	matched bool
}

// Watch looks at the unread text and all that follows.
func (l *Log) Watch(re *regexp.Regexp) *Watch {
	w := &Watch{log: l, re: re, sieve: newSieve(re)}
	l.mu.Lock()
	defer l.mu.Unlock()
	w.after = l.drained
	return w
}

// WatchAfter looks at what is written from now on, less the terminal's echo of typed text.
func (l *Log) WatchAfter(re *regexp.Regexp, typed Typed) *Watch {
	typed.Text, typed.Earlier = l.masker.secrets.Mask(typed.Text), l.masker.secrets.Mask(typed.Earlier)
	w := &Watch{log: l, re: re, sieve: newSieve(re), echo: newEcho(typed)}
	l.lockFresh()
	defer l.mu.Unlock()
	w.after = l.store.bookmark()
	return w
}

// Scan tries the text that is new since the last Scan, an unfinished last line
// included. It does a bounded slice of work, and reports more if it has not caught up.
func (w *Watch) Scan() (matched, more bool) {
	if w.matched {
		return true, false
	}
	fixed, more := w.load()
	b := &w.block
	text, rest := w.echo.strip(b.text, b.cutStart)
	if w.matched = w.match(b.fence(text, b.cutStart, b.cutEnd)); w.matched {
		return true, false
	}
	switch {
	case more:
		w.echo = rest
	case fixed > b.start: // what may yet be redrawn or continued is tried again
		b.endAt(fixed - b.start)
		b.cutEnd = b.cutEnd && (b.cutStart || b.next > b.start)
		_, w.echo = w.echo.strip(b.text, b.cutStart)
	default:
		b.next, b.cutEnd = fixed, b.cutStart
	}
	return false, more
}

// load copies the next block of fixed text, or everything up to the end if that is near.
func (w *Watch) load() (fixed int, more bool) {
	w.log.lockFresh()
	defer w.log.mu.Unlock()
	s, b := &w.log.store, &w.block
	if b.next <= w.after.fixed+len(w.after.seen) {
		b.next = max(b.next, w.after.find(s))
	}
	if more = s.fixed-b.next > blockSize || b.next < s.gap.from; more {
		b.load(s, s.fixed, blockSize)
	} else {
		b.load(s, s.end, s.end+1)
	}
	return s.fixed, more
}

func (w *Watch) match(text []byte) bool {
	w.sieve.load(text)
	if w.sieve.candidate(0) == len(text) {
		return false
	}
	// After a last newline there is no line yet, not even an empty one.
	found := w.re.FindIndex(text)
	return found != nil && (found[0] < len(text) || !bytes.HasSuffix(text, newline))
}
