package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

const (
	// usualOutput is a build's log, and usualInput a typed line.
	usualOutput, usualInput = 100_000, 100
	sweepRounds             = 5
)

// sweep prints the median time of every action, for each kind of output, route and size.
func sweep(r *rig) (faults []error) {
	routes := []string{"Local", "Sandbox", "Node"}
	clients := []*client{r.warm(r.ours), r.sandboxed(), r.withNodes(1)}
	header := []string{"Output", "Action"}
	for _, route := range routes {
		header = append(header, route+", 100 kB", route+", 1 MB")
	}
	var lines [][]string
	for _, kind := range []struct {
		name string
		next generator
	}{{"compiler log", compilerLog}, {"one-line JSON", oneLineJSON}, {"CJK", cjk}, {"heavy colour", heavyColour}, {"binary", binary}} {
		fmt.Fprintln(os.Stderr, "sweeping", kind.name)
		var walks []*walk
		var trials []trial
		for _, scale := range []int{1, 10} {
			r.write(fmt.Sprint("sample", scale), generate(kind.next, scale*usualOutput)+"\n"+strings.Repeat("plain text again\n", 20)+"THE END\n")
		}
		for _, c := range clients {
			for _, scale := range []int{1, 10} {
				w := &walk{client: c, scale: scale, times: map[string][]time.Duration{}}
				walks, trials = append(walks, w), append(trials, w.once)
			}
		}
		if err := attempt(func() { takeTurns(sweepRounds, trials...) }); err != nil {
			faults = append(faults, fmt.Errorf("sweep, %s: %w", kind.name, err))
			lines = append(lines, []string{kind.name, string(wrong)})
			continue
		}
		for _, action := range walks[0].actions {
			line := []string{kind.name, action}
			for _, w := range walks {
				line = append(line, span(median(w.times[action][1:]))) // the first was warm-up
			}
			lines = append(lines, line)
		}
	}
	printTable(header, lines)
	return faults
}

// A walk goes through every action on one route, at one size.
type walk struct {
	*client
	scale   int
	actions []string
	times   map[string][]time.Duration
}

func (w *walk) note(action string, r reply) reply {
	if w.times[action] == nil {
		w.actions = append(w.actions, action)
	}
	w.times[action] = append(w.times[action], r.took)
	return r
}

func (w *walk) once() time.Duration {
	began := time.Now()
	cat := fmt.Sprint("cat sample", w.scale)
	w.note("exec", runToEnd(w.client, cat).showing("THE END"))
	w.onPipe(cat)
	w.inTerminal(cat)
	return time.Since(began)
}

// onPipe holds the sample back until the poll is about to be sent. An input is timed until the job's answer is back.
func (w *walk) onPipe(cat string) {
	command := "read; " + cat + `; while read -r line; do echo "got ${#line}."; done`
	id := w.note("exec, background", w.exec(command, args{"background": true}).is("running")).SessionID
	w.process("submit", id, args{})
	w.note("poll", w.process("poll", id, args{"waitFor": "THE END"}).matching().showing("THE END"))
	w.note("log", w.process("log", id, args{"limit": 10}).showing("THE END"))
	w.note("log, from the start", w.process("log", id, args{"offset": 0}))
	found := w.note("log, grep", w.process("log", id, args{"grep": `(?i)the\s+end`}))
	found.that(found.Matches == 1, "one match")

	line := strings.Repeat("x", w.scale*usualInput)
	input := func(action string, more args) {
		more["waitFor"] = `got \d+\.`
		w.note(action, w.process(action, id, more).showing(fmt.Sprintf("got %d.", len(line))))
	}
	input("write", args{"data": line + "\n"})
	input("send-keys", args{"literal": line, "keys": []string{"Enter"}})
	input("submit", args{"text": line})
	input("paste", args{"text": line + "\n"})
	w.note("list", w.process("list", "", args{}).showing(id))
	w.note("kill", w.process("kill", id, args{}).is("killed"))
	w.note("clear", w.process("clear", id, args{}).showing("removed"))
}

func (w *walk) inTerminal(cat string) {
	id := w.note("exec, pty", w.exec(cat+"; sleep 600", args{"pty": true, "waitFor": "THE END"}).matching()).SessionID
	time.Sleep(stillness)
	w.note("screen", w.process("screen", id, args{}).showing("THE END"))
	w.note("screen, image", w.process("screen", id, args{"image": true}).showing("THE END"))
	w.note("resize", w.process("resize", id, args{"cols": 100, "rows": 30}).is("running"))
	w.note("remove", w.process("remove", id, args{}).showing("removed"))
}
