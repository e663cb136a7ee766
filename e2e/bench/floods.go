package main

import (
	"fmt"
	"strings"
	"time"
)

const (
	seqCommand = "seq 20000000"
	seqLines   = 20_000_000
	seqSize    = 168_888_897
	seqEnd     = "19999999\n20000000"
)

// seqFlood times a foreground command with 169 MB of output, each time on a
// new server, which holds no earlier logs. A peer takes so long that it runs once.
func seqFlood(r *rig) []row {
	var peak int
	t := takeTurns(slowRounds, r.bareTrial(seqCommand, seqSize), func() time.Duration {
		defer r.stopServers()
		c := r.warm(r.ours)
		took := runToEnd(c, seqCommand).ofLines(seqLines).showing(seqEnd).took
		peak = max(peak, peakMemory(c))
		return took
	})
	speed := nearBare("`"+seqCommand+"`", t[1], t[0], 1.5)
	memory := memoryRow("Peak memory in that", peak, 100)
	theirs := make([]time.Duration, len(r.peers))
	for i, p := range r.peers {
		c := r.warm(p)
		cell := "loses the end"
		if result := p.run(c, seqCommand); strings.Contains(result.text, seqEnd) {
			theirs[i], cell = result.took, span(result.took)
		}
		speed.peers, memory.peers = append(speed.peers, cell), append(memory.peers, mebibytes(peakMemory(c)))
		c.stop()
	}
	return append([]row{speed, memory}, r.faster("`seq`", t[1], theirs, 10, true)...)
}

// colourFlood prints 100 MB of a compiler's coloured messages from the page cache.
func colourFlood(r *rig) []row {
	const copies = 20
	sample := generate(colouredLog, 5_000_000)
	r.write("colour", sample)
	command, size := "cat"+strings.Repeat(" colour", copies), len(sample)*copies
	c := r.warm(r.ours)
	t := takeTurns(slowRounds, r.bareTrial(command, size), func() time.Duration {
		result := runToEnd(c, command).ofLines(strings.Count(sample, "\n") * copies)
		return result.that(!strings.Contains(result.Output, "[0m"), "no escape sequences").took
	})
	rate := func(d time.Duration) float64 { return float64(size) / 1e6 / d.Seconds() }
	return []row{{
		measure: "Coloured output", ours: fmt.Sprintf("%.0f MB/s", rate(t[1])), bare: fmt.Sprintf("%.0f MB/s", rate(t[0])),
		target: "200 MB/s", verdict: met(rate(t[1]) >= 200),
	}}
}

// linearGrowth compares 200 MB with 50 MB, both past the size at which a log
// starts to drop lines. Linear is 4 times as long and quadratic 16; 5 allows for noise.
// The pending pattern is no literal, and matches only the last line.
func linearGrowth(r *rig) (rows []row) {
	const lines, endless = "yes 'compiled module 42 of the project'", `tr '\0' x </dev/zero`
	const pattern = `(?i)listening on \S+:\d+`
	c := r.warm(r.ours)
	for _, v := range []struct{ name, source, waitFor string }{
		{"lines", lines, ""},
		{"lines, `waitFor` pending", lines, pattern},
		{"one endless line", endless, ""},
		{"one endless line, `waitFor` pending", endless, pattern},
	} {
		of := func(megabytes int) trial {
			command := fmt.Sprintf("%s | head -c %d000000; echo; echo Listening on host:80", v.source, megabytes)
			return func() time.Duration {
				result := c.exec(command, args{"yieldMs": longWaitMs, "waitFor": v.waitFor}).showing("host:80\n")
				return result.that(result.Matched == (v.waitFor != ""), "a match").took
			}
		}
		t := takeTurns(3, of(50), of(200))
		rows = append(rows, row{
			measure: "4 × the output: " + v.name, ours: fmt.Sprintf("%.1f × (%s, %s)", ratio(t[1], t[0]), span(t[0]), span(t[1])),
			target: "5 × the time", verdict: met(ratio(t[1], t[0]) <= 5),
		})
	}
	return rows
}

// fullLog reads a log that is at its cap: 200 lines from a random place in its
// last 9 MB, and a search of all of it for a number that is there once.
func fullLog(r *rig) []row {
	c, random := r.warm(r.ours), seeded()
	id := runToEnd(c, seqCommand).ofLines(seqLines).SessionID
	someLine := func() int { return seqLines - 200 - random.IntN(1_000_000) }
	t := takeTurns(50, func() time.Duration {
		offset := someLine()
		page := c.process("log", id, args{"offset": offset, "limit": 200})
		return page.that(strings.HasPrefix(page.Output, fmt.Sprintln(offset+1)) && strings.HasSuffix(page.Output, fmt.Sprintln(offset+200)), "that page").took
	}, func() time.Duration {
		number := fmt.Sprint(someLine())
		found := c.process("log", id, args{"grep": number})
		return found.that(found.Matches == 1 && strings.Contains(found.Output, number), "one match").took
	})
	return []row{within("A page of a full log", t[0], 2*ms), within("A literal `grep` of it", t[1], 50*ms)}
}

// terminalFlood prints 7 MB in a terminal. Bare reads the terminal and keeps nothing.
func terminalFlood(r *rig) []row {
	const command, lines, size = "seq 1000000", 1_000_000, 6_888_896
	c := r.warm(r.ours)
	t := takeTurns(slowRounds, func() time.Duration {
		return r.bareTerminal(command).ofSize(size + lines).took // each line gains a carriage return
	}, func() time.Duration {
		return c.exec(command, args{"pty": true, "yieldMs": longWaitMs}).is("completed").ofLines(lines).showing("999999\n1000000\n").took
	})
	return []row{nearBare("`"+command+"` in a terminal", t[1], t[0], 1.3)}
}
