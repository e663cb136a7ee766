package main

import (
	"fmt"
	"time"
)

// quiet is how long a server is left alone before it counts as idle.
const quiet = time.Second

func memoryRow(measure string, size, limitMiB int) row {
	return row{measure: measure, ours: mebibytes(size), target: fmt.Sprint(limitMiB, " MiB"), verdict: met(size <= limitMiB*mib)}
}

// idleMemory reads PSS after one command. Servers run one at a time, or they would share pages.
func idleMemory(r *rig) []row {
	idle := func(p *product) int {
		defer r.stopServers()
		c := r.warm(p)
		time.Sleep(quiet)
		return memory(ownProcesses(c))
	}
	result := memoryRow("Memory, idle", idle(r.ours), 25)
	for _, p := range r.peers {
		result.peers = append(result.peers, mebibytes(idle(p)))
	}
	return []row{result}
}

// floodMemory reads the peak after one command that printed 2 GB in lines of 40 bytes.
func floodMemory(r *rig) []row {
	c := r.warm(r.ours)
	runToEnd(c, "yes $(printf %039d 7) | head -c 2000000000").ofLines(2_000_000_000 / 40)
	return []row{memoryRow("Peak memory with 2 GB of output", peakMemory(c), 100)}
}

// manySessions divides all the server's PSS, its helpers' included, among 500
// sleeping jobs. CPU is a share of one core over 5 s.
func manySessions(r *rig) []row {
	const count, window = 500, 5 * time.Second
	c := r.warm(r.ours)
	for range count {
		c.exec("echo started; sleep 600", args{"background": true}).is("running")
	}
	time.Sleep(quiet)
	own := ownProcesses(c)
	size, before := memory(own), cpuTime(own)
	time.Sleep(window)
	percent := 100 * ratio(cpuTime(own)-before, window)
	t := takeTurns(quickRounds, r.bareEcho(), echo(c))
	listRunning(c, count)
	return []row{
		memoryRow("500 sessions: memory of each", size/count, 2),
		{measure: "500 sessions: CPU when idle", ours: fmt.Sprintf("%.2f%%", percent), target: "1%", verdict: met(percent < 1)},
		echoRow("500 sessions: `echo hi`", t[1], t[0]),
	}
}

// manyTerminals does the same for 100 terminals, each filled with text and looked at once, so that it has an emulator.
func manyTerminals(r *rig) []row {
	const count = 100
	c := r.warm(r.ours)
	for range count {
		id := c.exec("seq -f %0100g 100; echo ready; sleep 600", args{"pty": true, "waitFor": "ready"}).matching().SessionID
		c.process("screen", id, args{}).showing("0100\nready")
	}
	time.Sleep(quiet)
	listRunning(c, count)
	return []row{memoryRow("100 idle terminals: memory of each", memory(ownProcesses(c))/count, 4)}
}

func listRunning(c *client, count int) reply {
	list, running := c.process("list", "", args{}), 0
	for _, s := range list.Sessions {
		if s.Status == "running" {
			running++
		}
	}
	return list.that(running == count, fmt.Sprint(count, " running sessions"))
}
