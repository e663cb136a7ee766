package sessions

import (
	"strings"
	"sync"
	"time"
)

// activity follows a session's input and output.
type activity struct {
	signal

	lock      sync.Mutex
	now       moment
	unentered string
}

// A moment tells how much has happened, and when last.
type moment struct {
	events  uint64 // inputs and outputs
	outputs uint64
	at      time.Time
}

func (a *activity) note(output bool) {
	a.expectUntil(time.Now())
	a.lock.Lock()
	a.now.events++
	if output {
		a.now.outputs++
	}
	a.lock.Unlock()
	a.fire()
}

// expectUntil keeps the session from counting as quiet before then.
func (a *activity) expectUntil(then time.Time) {
	a.lock.Lock()
	defer a.lock.Unlock()
	if then.After(a.now.at) {
		a.now.at = then
	}
}

// typed notes what an input leaves to be entered, and returns what the one before left.
func (a *activity) typed(unentered string) (earlier string) {
	a.lock.Lock()
	defer a.lock.Unlock()
	earlier, a.unentered = a.unentered, strings.Clone(unentered)
	return earlier
}

func (a *activity) last() moment {
	a.lock.Lock()
	defer a.lock.Unlock()
	return a.now
}
