// Command bench measures exec-mcp beside a bare shell and, where they are
// installed, other servers of its kind. It prints Markdown, and needs Linux,
// bash 5, python3, vim and bubblewrap.
//
// Every result is checked as well as timed. A wrong one shows as WRONG and
// makes the exit code 1; a missed target shows as MISSED and does not.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"time"
)

// A measure starts the servers that it needs and returns rows of the table.
type measure struct {
	name string
	run  func(*rig) []row
}

var measures = []measure{
	{"start", startUp},
	{"echo", echoHi},
	{"notification", exitToNotification},
	{"repl", replExchange},
	{"seq", seqFlood},
	{"colour", colourFlood},
	{"linear", linearGrowth},
	{"log", fullLog},
	{"pty", terminalFlood},
	{"screen", screens},
	{"memory-idle", idleMemory},
	{"memory-flood", floodMemory},
	{"sessions", manySessions},
	{"terminals", manyTerminals},
	{"sandbox", sandboxCost},
	{"node", nodeCost},
	{"nodes", manyNodes},
	{"tasks", sevenTasks},
}

func main() {
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	only := flag.String("only", "", fmt.Sprint("run the measures that match this `regex`, of ", names))
	peers := flag.String("peers", "", "the `folder` where the peers are installed (default e2e/bench/peers, if they are)")
	withSweep := flag.Bool("sweep", false, "also time every action on every route and kind of output")
	flag.Parse()
	if err := attempt(func() { run(must(regexp.Compile(*only)), *peers, *withSweep) }); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(only *regexp.Regexp, peersDir string, withSweep bool) {
	r := &rig{dir: must(os.MkdirTemp("/tmp", "bench"))} // short, for sockets' sake
	defer os.RemoveAll(r.dir)                           //nolint:errcheck // only scratch files
	defer r.stopServers()
	r.prepare(peersDir)

	var rows []row
	var faults []error
	for _, m := range measures {
		if !only.MatchString(m.name) {
			continue
		}
		began := time.Now()
		if err := attempt(func() { rows = append(rows, m.run(r)...) }); err != nil {
			rows = append(rows, row{measure: m.name, verdict: wrong})
			faults = append(faults, fmt.Errorf("%s: %w", m.name, err))
		}
		r.stopServers()
		fmt.Fprintf(os.Stderr, "%s took %.1f s\n", m.name, time.Since(began).Seconds())
	}
	expect(rows != nil || withSweep, "no measure matches %q; -h lists them", only)
	if rows != nil {
		printRows(r.peers, rows)
	}
	if withSweep {
		faults = append(faults, sweep(r)...)
	}
	check(errors.Join(faults...))
}

// A fault unwinds to the nearest attempt, so that a measure reads as its method alone.
type fault struct{ error }

func attempt(f func()) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case fault:
			err = p.error
		default:
			panic(p)
		}
	}()
	f()
	return nil
}

func check(err error) {
	if err != nil {
		panic(fault{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(ok bool, format string, args ...any) {
	if !ok {
		check(fmt.Errorf(format, args...))
	}
}
