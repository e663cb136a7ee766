package output

import (
	"strings"
	"testing"
)

func scan(w *Watch) bool {
	for {
		if matched, more := w.Scan(); matched || !more {
			return matched
		}
	}
}

// Each case's last piece makes the match, and no byte before it does.
func TestWatchAfter(t *testing.T) {
	long := strings.Repeat("0123456789", 10000) + "ready"
	for _, c := range []struct{ name, before, typed, pattern, quiet, match string }{
		{"old text", "ready\n", "", "ready", "read", "y"},
		{"echo", "$ ", "echo ready\r", "ready", "echo ready\r\n", "ready\r\n"},
		{"half an echo", "$ ", "echo ready now\r", "ready", "echo ready now\r\n", "ready"},
		{"cat", "", "hello\n", "^hello$", "hello\r\n", "hello\r\n"},
		{"several lines", "> ", "a = 'ok'\rprint('ok')\r", "ok", "a = 'ok'\r\nnoise\r\n> print('ok')\r\n", "ok\r\n"},
		{"old prompt", ">>> ", "1\r", ">>> ", "1\r\n1\r\n>>>", " "},
		{"no echo", "Password: ", "hunter2\recho ready\r", "ready", "\r\n$ echo ready\r\n", "ready"},
		{"one key", "", "y", "ready", "read", "y"},
		{"enter", "go? ", "\r", "^$", "\r\ntext\r\n", "\r\n"},
		{"secret", "", token + "\n", "masked", token + "\r\n", token},
		{"redraw", "step 1\n", "", "step 2", "\x1b[Astep ", "2"},
		{"editing keys", "$ ", "\x15echo ready\x1b[F\r", "ready", "echo ready\r\n", "ready"},
		{"padded wrap", "$ ", "echo ready 猫猫\r", "ready", "echo ready 猫 猫\r\n", "ready"},
		{"hard wrap", "> ", "print('the ready one', ready)\r", "ready", "print('the ready one',\r\n ready)\r\n", "ready"},
		{"marked wrap", ">>> ", "ready(1, ready, ready)\r", "ready", "ready(1,\\\r\n ready, \\\r\nready)\r\n", "ready"},
		{"huge echo", "", long + "\n", "ready|567", long + "\r\n", "ready"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := logOf(c.before)
			w := l.WatchAfter(pattern(c.pattern), Typed{Text: c.typed})
			for rest, step := c.quiet, 1+len(c.quiet)/50; rest != ""; rest = rest[min(step, len(rest)):] {
				if write(l, rest[:min(step, len(rest))]); scan(w) {
					t.Fatalf("matched early, on %q", l.Tail(99))
				}
			}
			write(l, c.match)
			equal(t, scan(w), true)
		})
	}
}

func TestWatchAfterTypingAhead(t *testing.T) {
	for _, c := range []struct{ typed, pattern, quiet, match string }{
		{"print('ok')\r", "ok", "print('ok')\r\nbanner\r\n>>> print('ok')\r\n", "ok"},
		{"if ok:\r ok\r\r", "ok", "if ok:\r\n ok\r\n\r\n>>> if ok:\r\n...  ok\r\n... \r\n", "ok"},
		{"1\r", "1", "1\r\nirb> 1\r\n", "=> 1"},
		{"hello\n", "hello", "hello\r\n", "hello"},
		{"bob\n", "bob", "bob\r\n", "Hello, bob\r\n"},
	} {
		l := logOf("")
		w := l.WatchAfter(pattern(c.pattern), Typed{Text: c.typed, Ahead: true})
		for _, char := range c.quiet {
			if write(l, string(char)); scan(w) {
				t.Fatalf("matched early, on %q", l.Tail(99))
			}
		}
		if write(l, c.match); !scan(w) {
			t.Errorf("no match on %q", l.Tail(99))
		}
	}
}

func TestWatchAfterEnteringWhatWasTypedEarlier(t *testing.T) {
	for _, earlier := range []string{"ready or not", "ready\n\nwait\nor not"} {
		for _, shown := range []int{0, 3, len(earlier) - 3, len(earlier)} {
			l := logOf("> " + earlier[:shown])
			w := l.WatchAfter(pattern("ready|not"), Typed{Earlier: earlier, Text: "\r"})
			for _, char := range earlier[shown:] + "\r\n" {
				write(l, string(char))
				equal(t, scan(w), false)
			}
			write(l, "not")
			equal(t, scan(w), true)
		}
	}
}

func TestWatchSeesOnlyUnreadText(t *testing.T) {
	l := logOf("old\nopen")
	equal(t, scan(l.Watch(pattern("^open$"))), true)
	drain(l)
	equal(t, scan(l.Watch(pattern("old|open|^$"))), false)
	equal(t, scan(write(l, "\ropened").Watch(pattern("ed$"))), true)
}

func TestWatchWorksInSlices(t *testing.T) {
	for _, l := range []*Log{logOf(numbers(0, 100000)), logOf("a" + strings.Repeat("x", 1<<20)), write(New(Options{Max: 1000}), numbers(0, 9999))} {
		w := l.Watch(pattern("ready|^x"))
		matched, more := w.Scan()
		equal(t, !matched && more, true)
		equal(t, scan(w), false)
		write(l, "rea")
		equal(t, scan(w), false)
		write(l, "dy", numbers(0, 50))
		equal(t, scan(w), true)
	}
}
