package policy

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"
)

const (
	// AnswerTimeout leaves a person time to come back and read, but does not
	// let a forgotten question start a command much later.
	AnswerTimeout = 5 * time.Minute
	// maxTickets is more than anyone answers. Past it the oldest is void.
	maxTickets = 1024
)

// Answer is the user's reply to a question.
type Answer string

// The answers. Anything else counts as No.
const (
	Once   Answer = "once"
	Always Answer = "always" // this exact call, until the server exits
	No     Answer = "no"
)

type ticket struct {
	call    digest
	relay   string
	expires time.Time
}

type digest [sha256.Size]byte

// digest covers every field: %#v quotes strings and sorts maps.
func (c Call) digest() digest {
	if len(c.Env) == 0 {
		c.Env = nil
	}
	return sha256.Sum256(fmt.Appendf(nil, "%#v", c))
}

// Ask returns a single-use ticket for a question about c. A non-empty relay
// marks the question as a node's own, and comes back from Redeem.
func (p *Policy) Ask(c Call, relay string) string {
	id, issued := rand.Text(), ticket{call: c.digest(), relay: relay, expires: time.Now().Add(AnswerTimeout)}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.tickets) >= maxTickets {
		delete(p.tickets, p.oldestTicket())
	}
	p.tickets[id] = issued
	return id
}

func (p *Policy) oldestTicket() (oldest string) {
	for id, t := range p.tickets {
		if oldest == "" || t.expires.Before(p.tickets[oldest].expires) {
			oldest = id
		}
	}
	return oldest
}

// Redeem spends a ticket. It succeeds only if the ticket is live, was issued
// for this very call, and the answer is a yes.
func (p *Policy) Redeem(id string, c Call, a Answer) (relay string, err error) {
	call := c.digest()
	p.mu.Lock()
	defer p.mu.Unlock()
	t, issued := p.tickets[id]
	delete(p.tickets, id)
	switch {
	case !issued || t.call != call:
		return "", errors.New("nothing ran: the answer is not to an open question about this call; send the call again to ask afresh")
	case a != Once && a != Always:
		return "", errors.New("nothing ran: the user did not approve this command; ask them what to do instead")
	case time.Now().After(t.expires):
		return "", fmt.Errorf("nothing ran: the answer took longer than %v; send the call again to ask afresh", AnswerTimeout)
	}
	if a == Always && t.relay == "" {
		p.always[call] = true
	}
	return t.relay, nil
}

func (p *Policy) remembers(c Call) bool {
	call := c.digest()
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.always[call]
}
