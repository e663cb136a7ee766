package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
)

// A task is done when the agent has read its answer. Its job runs once and as
// given: an agent that foresaw a flood could send it to a file on any server.
type task struct {
	name  string
	do    func(*agent) // faults if the server cannot
	aside bool         // shown, but left out of the totals
}

// jobs are files, so that no answer shows in a command line.
var jobs = map[string]string{
	"build":    `for i in {1..100}; do echo "[$i/100] compiling src/module$i.c"; sleep 0.1; done; echo "built app-7f3a"`,
	"serve":    `for i in {1..40}; do echo "loading plugin $i"; sleep 0.1; done; echo "Listening on http://localhost:43117"; exec sleep 60`,
	"migrate":  `echo "3 tables will change"; printf "Type 8214 to go on: "; read -t 60 code; [ "$code" = 8214 ] && echo "migrated 3 tables"`,
	"suite":    `seq -f "ok %g" 217430; echo "error: checksum mismatch in block 9d2e"; seq -f "ok %g" 217432 400000; exit 1`,
	"download": `for i in {1..5000}; do printf '\r[%-20s] %4d/5000' "${bar:=####################}" $i; done; printf '\nsaved as data-51c0.tar\n'`,
}

var tasks = []task{
	{name: "Await a chatty 10 s build", do: func(a *agent) {
		a.startBuild()
		a.moves.awaitExit(a)
		a.readUntil("built app-7f3a")
	}},
	{name: "The same by plain polls (not in the totals)", aside: true, do: func(a *agent) {
		a.startBuild()
		a.readUntil("built app-7f3a")
	}},
	{name: "Learn a server's port", do: func(a *agent) {
		a.needsSessions()
		a.moves.serve(a, "./serve")
		a.readUntil("localhost:43117")
	}},
	{name: "Answer an unforeseen prompt", do: func(a *agent) {
		a.needsSessions()
		a.moves.run(a, "./migrate")
		a.readUntil("Type 8214")
		a.moves.answer(a, "8214")
		a.readUntil("migrated 3 tables")
	}},
	{name: "Five exchanges with Python", do: func(a *agent) {
		a.needsSessions()
		a.moves.repl(a, "python3 -qi")
		for n := 1001; n <= 1005; n++ {
			a.moves.answer(a, fmt.Sprint(n, "**2"))
			a.readUntil(fmt.Sprint(n * n))
		}
	}},
	{name: "Find one error in 400,000 lines", do: func(a *agent) {
		const answer = "mismatch in block 9d2e"
		a.moves.run(a, "./suite")
		if !a.saw(answer) && a.moves.search != nil {
			a.moves.search(a, "(?i)error|fail")
		}
		expect(a.saw(answer), "the error is lost")
	}},
	{name: "Read the end of a progress bar", do: func(a *agent) {
		a.moves.run(a, "./download")
		a.readUntil("data-51c0.tar")
	}},
	{name: "Edit a line in vim and see it", do: func(a *agent) {
		a.needsSessions()
		a.moves.edit(a, "vim -u NONE -i NONE -n settings", ":2s/red/green/|w\r")
		a.readUntil("colour = green")
		saved := must(os.ReadFile(a.cmd.Dir + "/settings"))
		expect(strings.Contains(string(saved), "colour = green"), "the file holds %q", saved)
	}},
}

// sevenTasks counts calls, the characters that a model would read, and the
// time. For a peer that is the text of its results, for exec-mcp the larger of
// text and structuredContent.
func sevenTasks(r *rig) []row {
	for name, script := range jobs {
		r.write(name, "#!"+shell+"\n"+script+"\n")
	}
	ours, err := r.doTasks(r.ours)
	check(err)
	var theirs [][]cost
	for _, p := range r.peers {
		costs, err := r.doTasks(p)
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s could not do all the tasks:\n%v\n", p.name, err)
		}
		theirs = append(theirs, costs)
	}

	sum := total(ours, ours)
	all := row{
		measure: "Seven tasks", ours: fmt.Sprint(sum.done, " done: ", sum.inBothForms()),
		target: "15 calls, 20,000 characters", verdict: met(sum.calls <= 15 && max(sum.text, sum.structured) <= 20000),
	}
	half := row{measure: "Our calls to theirs, on the tasks that they did", target: "half, of each with sessions", verdict: met(true)}
	for i, costs := range theirs {
		peer, same := total(costs, costs), total(ours, costs)
		all.peers = append(all.peers, fmt.Sprint(peer.done, " done: ", peer))
		half.peers = append(half.peers, fmt.Sprint(same.calls, " to ", peer.calls))
		if r.peers[i].rival && 2*same.calls > peer.calls {
			half.verdict = met(false)
		}
	}
	rows := []row{all}
	for i, t := range tasks {
		one := row{measure: "· " + t.name, ours: ours[i].inBothForms()}
		for _, costs := range theirs {
			one.peers = append(one.peers, costs[i].String())
		}
		rows = append(rows, one)
	}
	if r.peers != nil {
		rows = append(rows, half)
	}
	return rows
}

// doTasks runs the tasks at once, each on its own server, so that no task's events ride on another's results.
func (r *rig) doTasks(p *product) ([]cost, error) {
	defer r.stopServers()
	r.write("settings", "size = 3\ncolour = red\nshape = round\n")
	var agents []*agent
	for range tasks {
		agents = append(agents, &agent{client: r.warm(p), moves: p.moves})
	}
	costs, faults := make([]cost, len(tasks)), make([]error, len(tasks))
	var group sync.WaitGroup
	for i, a := range agents {
		group.Go(func() {
			began := time.Now()
			if err := attempt(func() { tasks[i].do(a) }); err != nil {
				faults[i] = fmt.Errorf("%s: %w", tasks[i].name, err)
			} else {
				costs[i] = a.cost
				costs[i].done, costs[i].took = 1, time.Since(began)
			}
			if a.moves.leave != nil {
				faults[i] = errors.Join(faults[i], attempt(func() { a.moves.leave(a) }))
			}
		})
	}
	group.Wait()
	return costs, errors.Join(faults...)
}

type cost struct {
	done, calls, text, structured int
	took                          time.Duration
}

// total sums costs over the tasks that are done in among.
func total(costs, among []cost) (sum cost) {
	for i, c := range costs {
		if among[i].done > 0 && !tasks[i].aside {
			sum = cost{sum.done + c.done, sum.calls + c.calls, sum.text + c.text, sum.structured + c.structured, sum.took + c.took}
		}
	}
	return sum
}

func (c cost) String() string {
	if c.done == 0 {
		return "not done"
	}
	return fmt.Sprintf("%d calls, %.0f s, %d chars", c.calls, c.took.Seconds(), c.text)
}

func (c cost) inBothForms() string { return fmt.Sprintf("%s (%d structured)", c, c.structured) }
