package output

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// minKept is what a log keeps however short the budget is: enough for the
// 2,000-byte tail that results show, and a little of the start.
const minKept = 4 << 10

// A Budget caps the text kept by many logs together. A nil Budget has no cap.
type Budget struct {
	total int
	used  atomic.Int64

	mu   sync.Mutex // taken before any Log's
	logs []*Log     // oldest first
}

// NewBudget returns a budget of total bytes.
func NewBudget(total int) *Budget { return &Budget{total: total} }

func (b *Budget) add(l *Log) {
	if b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.logs = append(b.logs, l)
	}
}

func (b *Budget) remove(l *Log) {
	if b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.logs = slices.DeleteFunc(b.logs, func(other *Log) bool { return other == l })
	}
}

func (b *Budget) spend(n int) {
	if b != nil {
		b.used.Add(int64(n))
	}
}

// excess is how much to free. It aims a sixteenth below the total, so that a
// flood does not survey every log on every write.
func (b *Budget) excess() int { return int(b.used.Load()) - (b.total - b.total/16) }

// reclaim shrinks logs, the least wanted first, if the budget is overspent.
func (b *Budget) reclaim() {
	if b == nil || int(b.used.Load()) <= b.total {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	var leftovers, read []*Log
	for _, l := range b.logs {
		l.lockFresh()
		if l.expendable {
			leftovers = append(leftovers, l)
		} else if l.drained.find(&l.store) == l.store.end {
			read = append(read, l)
		}
		l.mu.Unlock()
	}
	for _, l := range append(leftovers, read...) {
		if excess := b.excess(); excess > 0 {
			l.shrink(l.size() - excess)
		}
	}
	sizes := make([]int, len(b.logs))
	for i, l := range b.logs {
		sizes[i] = l.size()
	}
	level := fairLevel(sizes, b.excess())
	for _, l := range b.logs {
		l.shrink(level)
	}
}

// fairLevel returns the size to cut the largest logs down to, to free excess bytes.
func fairLevel(sizes []int, excess int) int {
	slices.SortFunc(sizes, func(a, b int) int { return cmp.Compare(b, a) })
	sum := 0
	for i, size := range sizes {
		sum += size
		if level := (sum - excess) / (i + 1); i+1 == len(sizes) || level >= sizes[i+1] {
			return level
		}
	}
	return 0
}

func (l *Log) size() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.charged
}

func (l *Log) shrink(keep int) {
	l.lockFresh()
	defer l.mu.Unlock()
	if keep < l.charged {
		l.store.shrink(max(keep, minKept))
		l.charge()
	}
}
