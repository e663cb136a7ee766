package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// sandboxCost compares what the sandbox adds to `echo hi` with what the plainest
// bubblewrap adds to a bare shell. With it off, a command must be in our own
// namespaces and meet the usual target.
func sandboxCost(r *rig) []row {
	on, off := r.sandboxed(), r.warm(r.ours, "--sandbox", "off")
	confined := func(c *client) bool {
		return strings.TrimSpace(runToEnd(c, "readlink /proc/self/ns/mnt").Output) != must(os.Readlink("/proc/self/ns/mnt"))
	}
	expect(confined(on) && !confined(off), "the sandbox does not follow its flag")
	bwrap := strings.Fields("bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc")
	t := takeTurns(quickRounds, r.bareEcho(), r.bareEcho(bwrap...), echo(off), echo(on))
	theirs, ours := t[1]-t[0], t[3]-t[2]
	return []row{
		{measure: "The sandbox adds", ours: span(ours), bare: span(theirs), target: "bubblewrap + 1 ms", verdict: met(ours <= theirs+ms)},
		echoRow("`echo hi`, sandbox off", t[2], t[0]),
	}
}

// nodeCost compares `echo hi` through a node with the same call made directly. The link, two pipes, is counted against us.
func nodeCost(r *rig) []row {
	t := takeTurns(quickRounds, echo(r.warm(r.ours)), echo(r.withNodes(1)))
	return []row{within("A node adds", t[1]-t[0], ms)}
}

// manyNodes starts 25 sessions on each of 20 nodes. Each must then answer a line with the name that it was given.
func manyNodes(r *rig) []row {
	const nodes, each = 20, 25
	c := r.withNodes(nodes)
	ids := make([]string, nodes*each)
	for i := range ids {
		command := fmt.Sprintf(`while read line; do echo "$line from %d."; done`, i)
		ids[i] = c.exec(command, args{"background": true, "node": nodeName(i % nodes)}).is("running").SessionID
	}
	var exchanges []time.Duration
	for i, id := range ids {
		answer := c.process("submit", id, args{"text": "hello", "waitFor": "from"})
		exchanges = append(exchanges, answer.showing(fmt.Sprintf("hello from %d.", i)).took)
	}
	perNode := map[string]int{}
	for _, s := range listRunning(c, len(ids)).Sessions {
		perNode[s.Node]++
	}
	list := takeTurns(slowRounds, func() time.Duration { return listRunning(c, len(ids)).took })
	return []row{{
		measure: "20 nodes with 25 sessions each", ours: fmt.Sprintf("exchange %s, `list` %s", span(median(exchanges)), span(list[0])),
		target: "all listed and answering", verdict: met(len(perNode) == nodes),
	}}
}
