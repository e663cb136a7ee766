package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// echoAllowance is what a call may add to the bare shell.
const echoAllowance = 600 * time.Microsecond

// startUp times from before the process starts until tools/list is answered. Bare is a shell that does nothing.
func startUp(r *rig) []row {
	trials := []trial{r.bareTrial("true", 0)}
	for _, p := range append([]*product{r.ours}, r.peers...) {
		trials = append(trials, func() time.Duration {
			defer r.stopServers()
			began := time.Now()
			r.launch(p)
			return time.Since(began)
		})
	}
	t := takeTurns(11, trials...)
	result := within("Start to `tools/list`", t[1], 25*ms)
	result.bare, result.peers = span(t[0]), spans(t[2:])
	return append([]row{result}, r.faster("Start", t[1], t[2:], 5, false)...)
}

// echoHi times the whole call, as the client sees it.
func echoHi(r *rig) []row {
	trials := []trial{r.bareEcho(), echo(r.warm(r.ours))}
	for _, p := range r.peers {
		c := r.warm(p)
		trials = append(trials, func() time.Duration { return p.run(c, "echo hi").showing("hi").took })
	}
	t := takeTurns(quickRounds, trials...)
	result := echoRow("`echo hi`", t[1], t[0])
	result.peers = spans(t[2:])
	return append([]row{result}, r.faster("`echo hi`", t[1], t[2:], 4, true)...)
}

func echo(c *client) trial {
	return func() time.Duration {
		r := c.exec("echo hi", args{}).is("completed")
		return r.that(r.Output == "hi\n", "hi").took
	}
}

func (r *rig) bareEcho(wrapper ...string) trial {
	return r.bareTrial("echo hi", len("hi\n"), wrapper...)
}

func echoRow(measure string, ours, bare time.Duration) row {
	return row{
		measure: measure, ours: fmt.Sprintf("%s (adds %s)", span(ours), span(ours-bare)), bare: span(bare),
		target: "bare + " + span(echoAllowance), verdict: met(ours-bare <= echoAllowance),
	}
}

// exitToNotification has a background job print the clock as its last act, and
// reads the clock again when the notification has come. Bare reads it after wait.
func exitToNotification(r *rig) []row {
	const command = "sleep 0.02; echo $EPOCHREALTIME"
	since := func(printed string) time.Duration {
		micros := must(strconv.ParseInt(strings.Replace(strings.TrimSpace(printed), ".", "", 1), 10, 64))
		return time.Since(time.UnixMicro(micros))
	}
	c := r.warm(r.ours)
	t := takeTurns(50, func() time.Duration { return since(r.bare(command).last) }, func() time.Duration {
		id := c.exec(command, args{"background": true}).SessionID
		notice := c.receive(func(m message) bool { return m.Method == "notifications/message" })
		var params struct {
			Data struct{ SessionID, Status, Tail string }
		}
		check(json.Unmarshal(notice.Params, &params))
		expect(params.Data.SessionID == id && params.Data.Status == "completed", "wanted the exit of %s, got %s", id, notice.Params)
		return since(params.Data.Tail)
	})
	result := within("Exit to notification", t[1], 5*ms)
	result.bare = span(t[0])
	return []row{result}
}

// replExchange submits a line to Python with no waitFor, so the server must see for itself that the prompt is back.
func replExchange(r *rig) []row {
	c, n := r.warm(r.ours), 1000
	id := c.exec("python3 -q", args{"pty": true}).prompting().SessionID
	t := takeTurns(50, func() time.Duration {
		n++
		return c.process("submit", id, args{"text": fmt.Sprint(n, "**2"), "timeout": 5000}).showing(strconv.Itoa(n * n)).prompting().took
	})
	return []row{within("One exchange with Python", t[0], 25*ms)}
}

// stillness outlasts the 30 ms for which `screen` lets fresh output settle, as a model's turn would.
const stillness = 50 * ms

// screens times `screen` alone, each time after the program has drawn something new.
func screens(r *rig) []row {
	c := r.warm(r.ours)
	r.write("long.txt", numbered("line %d of a file, with enough words after its number to fill most of a row of the terminal\n", 10000))
	after := func(command, input, shown string) trial {
		id, n := c.exec(command, args{"pty": true}).prompting().SessionID, 0
		return func() time.Duration {
			n += 100
			want := fmt.Sprintf(shown, n)
			c.process("submit", id, args{"text": fmt.Sprintf(input, n), "waitFor": want}).matching()
			time.Sleep(stillness)
			return c.process("screen", id, args{}).showing(want).took
		}
	}
	t := takeTurns(25,
		after("vim -u NONE -i NONE -n long.txt", ":%d", "line %d of"),
		after(`while read -p '> ' n; do head -n $n long.txt | tail -n 100; done`, "%d", "line %d of"))
	return []row{within("`screen` of vim", t[0], 5*ms), within("`screen` after 100 lines scrolled by", t[1], 5*ms)}
}
