package main

import (
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// quickRounds is for calls of a few milliseconds, slowRounds for floods.
	quickRounds, slowRounds = 300, 7
	// rest lets a server finish what it does after replying, which would else be billed to the next in turn.
	rest = 2 * time.Millisecond
)

// A trial does a thing once, checks the result, and returns how long the thing took.
type trial func() time.Duration

// takeTurns returns the median of each trial. Every round runs them all, in a
// new order, so that drift and neighbours fall on all alike. A tenth more
// rounds come first, as warm-up.
func takeTurns(rounds int, trials ...trial) []time.Duration {
	random := seeded()
	times := make([][]time.Duration, len(trials))
	for range 1 + rounds/10 + rounds {
		for _, i := range random.Perm(len(trials)) {
			time.Sleep(rest)
			times[i] = append(times[i], trials[i]())
		}
	}
	medians := make([]time.Duration, len(trials))
	for i, all := range times {
		medians[i] = median(all[len(all)-rounds:])
	}
	return medians
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }
