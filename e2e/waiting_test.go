package e2e

import (
	"fmt"
	"strings"
	"testing"

	"exec-mcp/internal/testenv"
)

func TestOutputAloneDoesNotEndAWait(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		r := s.do("poll", s.background(`for i in $(seq 20); do echo $i; sleep 0.02; done`), args{"timeout": longMs})
		equal(t, "one poll", []string{r.Status, r.Output}, []string{"completed", numberLines(1, 20)})
	})
}

func TestWaitForEndsAtTheMatchTheExitOrTheDeadline(t *testing.T) {
	testenv.Need(t, "python3")
	onEachRoute(t, setup{env: []string{systemPath}}, func(t *testing.T, s *server) {
		for _, c := range []struct {
			command        string
			with           args
			status, output string
			matched        bool
		}{
			{`sleep 0.2; echo crashed; exit 1`, args{"waitFor": "listening"}, "failed", "crashed\n", false},
			{`python3 -c 'import time; print("ready"); time.sleep(99)'`, args{"waitFor": `ready\n`}, "running", "ready\n", true},
			{`printf 'a\n\033[1mup\033[m'; sleep 99`, args{"waitFor": "^up$", "background": true}, "running", "a\nup", true},
			{`sleep 99`, args{"waitFor": "x", "yieldMs": 50}, "running", "", false},
			{`printf 'cost: $ '; sleep 0.4; echo end; sleep 99`, args{"waitFor": `end\n`, "pty": true}, "running", "cost: $ end\n", true},
		} {
			r := s.exec(c.command, c.with)
			equal(t, c.command, []any{r.Status, r.Output, *r.Matched}, []any{c.status, c.output, c.matched})
		}
	})
}

func TestWaitForSeesOnlyWhatIsNew(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		id := s.exec(`echo ok; while read a; do echo "ok $a"; done`, args{"waitFor": `ok\n`}).SessionID
		equal(t, "drained text matches", *s.do("poll", id, args{"waitFor": "ok", "timeout": 20}).Matched, false)

		equal(t, "an input that does not wait has output", s.do("submit", id, args{"text": "1"}).Structured["output"] != nil, false)
		eventually(t, "the answer is logged", func() bool { return s.do("log", id).Output == "ok\nok 1\n" })
		r := s.do("submit", id, args{"text": "2", "waitFor": "ok 1", "timeout": 20})
		equal(t, "text from before the input matches", *r.Matched, false)
		contains(t, r.Output, "ok 1\n")
	})
}

// Each line holds the word "ready", and prints "42 ready" only after a pause.
var repls = []struct{ program, command, line string }{
	{"bash", `PS1='$ ' bash --norc`, `sleep 0.2; echo $((6*7)) ready # %s`},
	{"python3", `python3 -q`, `import time; time.sleep(0.2); print(6*7, "ready") # %s`},
	{"node", `node`, `void setTimeout(() => console.log(6*7 + " ready"), 200) // %s`},
	{"sqlite3", `sqlite3`, `.shell sleep 0.2; echo $((6*7)) ready %s`},
	{"gdb", `gdb -q -nx`, `shell sleep 0.2; echo $((6*7)) ready # %s`},
}

func TestWaitForPassesOverTheEchoOfAREPL(t *testing.T) {
	t.Parallel()
	s := start(t, setup{env: []string{systemPath}})
	for _, repl := range repls {
		s.subtest(repl.program, func(t *testing.T, s *server) {
			testenv.Need(t, repl.program)
			id := s.background("sleep 0.2; "+repl.command, args{"pty": true})
			answers := func(action string, input args) {
				t.Helper()
				r := s.do(action, id, input, args{"waitFor": "ready"})
				contains(t, r.Output, "42 ready")
				equal(t, "matched", *r.Matched, true)
			}
			line, wide := fmt.Sprintf(repl.line, "x"), strings.Repeat("猫", 70)
			answers("submit", args{"text": line}) // before the REPL is up
			answers("submit", args{"text": line + wide + "x" + wide})
			answers("send-keys", args{"keys": []string{"C-u", line, "Enter"}})
			s.do("write", id, args{"data": line})
			answers("submit", nil)
			if repl.program == "bash" { // it holds a pasted block, and draws that again on Enter
				eventually(t, "bash is back", func() bool { return s.do("poll", id).AtPrompt })
				s.do("paste", id, args{"text": "# ready\n\n" + line, "timeout": longMs})
				answers("submit", nil)
			}
		})
	}
}

func TestHugeLineReachesAREPLWhole(t *testing.T) {
	t.Parallel()
	s := start(t, setup{env: []string{systemPath}})
	huge := strings.Repeat("0123456789", 10000)
	for _, c := range []struct{ program, command, line string }{
		{"python3", `python3 -q`, `print("size", len("%s"))`},
		{"python3", `python3 -c 'print("size", len(input("> ")))'`, `%s`},
		{"node", `node`, `console.log("size " + "%s".length)`},
		{"bash", `bash --norc`, `a=%s; echo size ${#a}`},
	} {
		s.subtest(c.command, func(t *testing.T, s *server) {
			testenv.Need(t, c.program)
			id := s.untilPrompt(c.command).SessionID
			r := s.do("submit", id, args{"text": fmt.Sprintf(c.line, huge), "waitFor": `size.*\n`})
			contains(t, r.Output[max(0, len(r.Output)-500):], "size 100000\n")
		})
	}
}

func TestPollWithoutASessionReturnsEachExitOnce(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		contains(t, s.do("poll", "", args{"timeout": longMs}).Hint, "Nothing is running")
		last := s.background(`read a; sleep 0.1; echo last`)
		first := s.background(`echo first`)
		s.nextEvent()
		second := s.background(`echo second; exit 3`)
		s.nextEvent()
		for _, want := range [][]string{{first, "completed", "first\n"}, {second, "failed", "second\n"}, {"", "running", ""}} {
			r := s.do("poll", "")
			equal(t, "poll", []string{r.SessionID, r.Status, r.Output}, want)
		}
		s.do("submit", last)
		equal(t, "the next exit", s.do("poll", "", args{"timeout": longMs}).Output, "last\n")
	})
}

func TestWaitSendsMaskedProgress(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{env: []string{demoVariable}}, nil)
	w.send("tools/call", args{
		"name": "exec", "_meta": args{"progressToken": "p"},
		"arguments": args{"command": `echo "step $DEMO_API_TOKEN"; sleep 99`, "title": "job", "yieldMs": longMs},
	})
	for last := 0.0; ; {
		var progress struct {
			ProgressToken, Message string
			Progress               float64
		}
		m := w.next()
		check(t, convert(m.Params, &progress))
		if m.Method != "notifications/progress" || progress.ProgressToken != "p" || progress.Progress <= last {
			t.Fatalf("want growing progress, got %s %s", m.Method, m.Params)
		}
		if last = progress.Progress; progress.Message != "job" {
			equal(t, "message", progress.Message, "job: step "+demoLabel)
			return
		}
	}
}
