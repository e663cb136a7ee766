// Package output turns a command's raw bytes into a bounded log of clean text.
//
// Bytes pass through a cleaner (UTF-8, escape sequences, binary data) into a
// window, the last screenful, which a redraw can still change. Text that leaves
// the window is masked and fixed in a store, which keeps the start and the end.
// Before a read, a masked copy of the window is laid after the fixed text, so
// readers deal with the store alone.
package output

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"exec-mcp/internal/secret"
)

const (
	// writeStep bounds how far one Write grows the window, so it stays in cache.
	writeStep = 32 << 10
	// DefaultRows is the height of a terminal of the default size.
	DefaultRows = 40
	// maxOpenLine is room for any prompt.
	maxOpenLine = 256
)

// Options configure a Log.
type Options struct {
	Max     int // most bytes kept, from 1000 up
	Rows    int // how many lines a redraw reaches back
	Cols    int // a terminal's width, to follow edits of wrapped lines; 0 for a pipe
	Budget  *Budget
	Secrets secret.Set
}

// A Log is one command's output. It is safe for concurrent use.
type Log struct {
	max    int
	budget *Budget

	mu      sync.Mutex
	cleaner cleaner
	masker  masker
	store   store
	drained bookmark
	charged int // bytes counted against the budget

	stale      bool // the store's copy of the window is out of date
	flushed    bool // nothing was written since Flush
	expendable bool
	released   bool
}

// New returns an empty log. One with a Budget must be released.
func New(o Options) *Log {
	l := &Log{max: o.Max, budget: o.Budget, masker: newMasker(o.Secrets)}
	l.cleaner.window = window{rows: cmp.Or(o.Rows, DefaultRows), cols: o.Cols, reach: min(maxReach, o.Max/2)}
	l.budget.add(l)
	return l
}

// Write takes raw bytes from a pipe or terminal. It never fails and never keeps p.
func (l *Log) Write(p []byte) (int, error) {
	for step := range slices.Chunk(p, writeStep) {
		if l.write(step) > minKept {
			l.budget.reclaim()
		}
	}
	return len(p), nil
}

func (l *Log) write(p []byte) (charged int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released {
		return 0
	}
	l.cleaner.write(p)
	l.stale, l.flushed = true, false
	if l.cleaner.window.overdue() {
		l.commit()
		l.store.shrink(l.max - len(l.cleaner.window.text))
	}
	l.charge()
	return l.charged
}

// commit moves the text that no redraw can reach from the window to the store.
func (l *Log) commit() {
	w := &l.cleaner.window
	w.trim()
	l.store.rewind()
	w.discard(l.masker.copySettled(&l.store, w.text, w.floor))
	l.store.fixed = l.store.end
}

// refresh makes the store show everything written so far.
func (l *Log) refresh() {
	if !l.stale {
		return
	}
	l.commit()
	text := l.cleaner.preview()
	if !l.flushed {
		text = text[:len(text)-l.masker.unfinished(text)]
	}
	l.masker.copy(&l.store, text, len(text))
	l.store.shrink(l.max)
	l.stale = false
	l.charge()
}

// lockFresh takes the lock for a reader.
func (l *Log) lockFresh() {
	l.mu.Lock()
	l.refresh()
}

func (l *Log) charge() {
	size := l.store.kept(0, l.store.fixed) + len(l.cleaner.window.text)
	l.budget.spend(size - l.charged)
	l.charged = size
}

// Resize sets a terminal's width, at which lines wrap, and how many lines a redraw reaches back.
func (l *Log) Resize(cols, rows int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cleaner.window.trim()
	l.cleaner.window.cols, l.cleaner.window.rows = cols, rows
}

// Flush settles a half character, an open sequence and held-back text, once
// the command has ended. Writes may still follow.
func (l *Log) Flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cleaner.flush()
	l.stale, l.flushed = true, true
	l.refresh()
	l.cleaner.window.text = bytes.Clone(l.cleaner.window.text) // let go of a flood's buffer
}

// MarkExpendable makes the log the first to shrink when the budget is short.
func (l *Log) MarkExpendable() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.expendable = true
}

// Release gives everything back to the budget. Later writes are discarded,
// and later reads find no text.
func (l *Log) Release() {
	l.budget.remove(l)
	l.mu.Lock()
	defer l.mu.Unlock()
	recycle(l.store.chunks)
	l.cleaner, l.store, l.drained, l.released = cleaner{}, store{}, bookmark{}, true
	l.charge()
}

// Empty reports whether the log has no visible text: at most a little white space.
func (l *Log) Empty() bool {
	l.lockFresh()
	defer l.mu.Unlock()
	return l.store.end <= minKept && strings.TrimSpace(l.store.text(0, l.store.end)) == ""
}

// Tail returns the last n bytes at most, from a character boundary. It drains nothing.
func (l *Log) Tail(n int) string {
	l.lockFresh()
	defer l.mu.Unlock()
	s := &l.store
	from := max(s.end-max(n, 0), s.gap.to)
	return s.text(s.nextRune(from), s.end)
}

// OpenLine returns the end of the unfinished last line, or "" if there is none.
func (l *Log) OpenLine() string {
	tail := l.Tail(maxOpenLine)
	return tail[strings.LastIndexByte(tail, '\n')+1:]
}
