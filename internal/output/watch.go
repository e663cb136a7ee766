package output

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// echoLookahead is how many typed lines are tried on each line of output,
	// since some, such as a password, are never echoed as typed.
	echoLookahead = 4
	// minEcho is the shortest text taken for an echo in the middle of a word:
	// typing y must not hide the end of "ready".
	minEcho = 4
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
func (l *Log) WatchAfter(re *regexp.Regexp, typed string) *Watch {
	w := &Watch{log: l, re: re, sieve: newSieve(re), echo: newEcho(l.masker.secrets.Mask(typed))}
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

// An echo is the typed lines that the terminal has yet to show.
type echo [][]byte

func newEcho(typed string) (e echo) {
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(typed)) {
		e = append(e, []byte(strings.TrimRight(line, " \n")))
	}
	return e
}

// strip returns text without the echo, and what is left to expect after its complete lines.
func (e echo) strip(text []byte, cutStart bool) ([]byte, echo) {
	var kept []byte
	for ; len(e) > 0 && len(text) > 0; cutStart = false {
		line, rest, complete := bytes.Cut(text, newline)
		trimmed := bytes.TrimRight(line, " ")
		at, typed := e.find(trimmed, complete, cutStart)
		if typed == 0 || at == len(trimmed) && at > 0 {
			at = len(line)
		}
		kept, text = append(kept, line[:at]...), rest
		if complete {
			if e = e[typed:]; at > 0 || typed == 0 {
				kept = append(kept, '\n')
			}
		}
	}
	if kept == nil {
		return text, e
	}
	return append(kept, text...), e
}

// find returns where an echo starts in line, and how many typed lines it accounts for.
func (e echo) find(line []byte, complete, cutStart bool) (at, typed int) {
	if cutStart && bytes.Contains(e[0], line) {
		return 0, 1
	}
	for i, want := range e[:min(len(e), echoLookahead)] {
		if i > 0 && len(want) < minEcho {
			continue
		}
		at = len(line) - len(want)
		if complete && bytes.HasSuffix(line, want) && !endsWord(line, at) {
			return at, i + 1
		}
		for at = max(at, 0); !complete && at < len(line); at++ {
			if bytes.HasPrefix(want, line[at:]) && !endsWord(line, at) && (i == 0 || len(line)-at >= minEcho) {
				return at, i + 1
			}
		}
	}
	return 0, 0
}

// endsWord reports whether line[at:] is only the last few letters of a word.
func endsWord(line []byte, at int) bool {
	before, _ := utf8.DecodeLastRune(line[:at])
	return at < len(line) && len(line)-at < minEcho && (unicode.IsLetter(before) || unicode.IsDigit(before))
}
