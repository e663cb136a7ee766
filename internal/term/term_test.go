package term

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"exec-mcp/internal/secret"
)

// A rig is a terminal with its stream and replies recorded.
type rig struct {
	*Terminal
	streamed, replies bytes.Buffer
}

func newRig(cols, rows int, output ...string) *rig {
	r := &rig{}
	r.Terminal = New(Options{Cols: cols, Rows: rows, Stream: &r.streamed, Reply: func(p []byte) { r.replies.Write(p) }})
	r.feed(output...)
	return r
}

func (r *rig) feed(output ...string) {
	for _, s := range output {
		_, _ = r.Write([]byte(s))
	}
}

func numbered(n int) string {
	var s strings.Builder
	for i := range n {
		fmt.Fprintf(&s, "%d\r\n", i+1)
	}
	return s.String()
}

func TestScreen(t *testing.T) {
	for _, c := range []struct {
		name, output, want string
		cursor             Cursor
	}{
		{"blank", "", "", Cursor{}},
		{"wrap", "abcdefgh", "abcdef\ngh", Cursor{1, 2}},
		{"full row", "abcdef\r\ng", "abcdef\ng", Cursor{1, 1}},
		{"no wrap", "\x1b[?7labcdefgh", "abcdeh", Cursor{0, 5}},
		{"wide past the margin", "abcde猫", "abcde\n猫", Cursor{1, 2}},
		{"wide at the margin", "abcd猫x", "abcd猫\nx", Cursor{1, 1}},
		{"half a wide character erased", "猫b\x1b[1G\x1b[1K", "  b", Cursor{}},
		{"combining mark at the margin", "abcdee\u0301", "abcdee\u0301", Cursor{0, 5}},
		{"joined emoji", "👩‍💻x", "👩‍💻x", Cursor{0, 3}},
		{"invalid bytes", "a\xff\x00b", "a\ufffdb", Cursor{0, 3}},
		{"insert mode", "abc\r\x1b[4hX", "Xabc", Cursor{0, 1}},
		{"repeat", "─\x1b[2b", "───", Cursor{0, 3}},
		{"line drawing", "\x1b(0lq\x1b(Bq\x1b)0\x0ek\x0fk", "┌─q┐k", Cursor{0, 5}},
		{"erase above", "ab\r\ncdef\x1b[2G\x1b[1J", "\n  ef", Cursor{1, 1}},
		{"erase scrollback", "a\x1b[3J", "a", Cursor{0, 1}},
		{"saved cursor", "a\x1b[s\r\nb\x1b[uc", "ac\nb", Cursor{0, 2}},
		{"zero means one", "a\r\n\x1b[0Ab", "b", Cursor{0, 1}},
		{"origin mode", "\x1b[2;3r\x1b[?6ha\x1b[9db\rc", "\na\ncb", Cursor{2, 1}},
		{"region past the screen", "\x1b[1;100r" + numbered(5), "3\n4\n5", Cursor{3, 0}},
		{"huge erase", "abc\x1b[2G\x1b[2000000000X", "a", Cursor{0, 1}},
		{"alternate screen left", "a\x1b[?1049hvim\x1b[?1049lb", "ab", Cursor{0, 2}},
		{"old alternate screen", "a\x1b[?47h\x1b[Hvim", "vim", Cursor{0, 3}},
		{"unterminated title", "a\x1b]0;oops\r\n\rERROR", "a\nERROR", Cursor{1, 5}},
		{"image", "a\x1bPq" + strings.Repeat("#", 3*maxSequence) + "\x1b\\b", "ab", Cursor{0, 2}},
		{"reset", "a\x1b[?1049h\x1b(0\x1bcq", "q", Cursor{0, 1}},
		{"flood in a region", "top\x1b[4Hend\x1b[2;3r\x1b[2H" + numbered(99999), "top\n99999\n\nend", Cursor{2, 0}},
		{"one long line", strings.Repeat("abcdef", 99999) + "g", "abcdef\nabcdef\nabcdef\ng", Cursor{3, 1}},
		{"long progress bar", "kept\r\n" + strings.Repeat("\r50%", 99999), "kept\n50%", Cursor{1, 3}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(6, 4, c.output)
			for _, when := range []string{"open", "closed", "closed twice"} {
				if s := r.Screen(); s.Text != c.want || s.Cursor != c.cursor {
					t.Errorf("%s: got %q at %v, want %q at %v", when, s.Text, s.Cursor, c.want, c.cursor)
				}
				r.Close()
			}
		})
	}
}

func TestHighlighted(t *testing.T) {
	for output, want := range map[string][]int{
		"\x1b[1;31ma":                                      nil,
		"a\r\n\x1b[7mb\x1b[m\r\n\x1b[44m\x1b[K":            {1, 2},
		"\x1b[44m\x1b[2J猫\x1b[3H\x1b[41mchosen":            {2},
		"\x1b[7m" + strings.Repeat("\x1b[31mx\r\n", 99999): {0, 1, 2},
	} {
		if got := newRig(10, 4, output).Screen().Highlighted; !slices.Equal(got, want) {
			t.Errorf("%.40q: got %v, want %v", output, got, want)
		}
	}
}

func TestResize(t *testing.T) {
	r := newRig(6, 5, numbered(4), "abcd猫")
	r.Resize(5, 2)
	if got := r.Screen().Text; got != "4\nabcd" {
		t.Errorf("after shrinking: %q", got)
	}
	r.feed("\x1b[?1049h")
	r.Resize(20, 3)
	r.feed("\x1b[?1049l\r\n\t\tx")
	if got := r.Screen().Text; got != "4\nabcd\n                x" {
		t.Errorf("after growing behind the alternate screen: %q", got)
	}
}

var queries = map[string]string{
	"\x1b[6n":            "\x1b[5;7R",
	"\x1b[?6n":           "\x1b[?5;7R",
	"\x1b[5n":            "\x1b[0n",
	"\x1b[c":             "\x1b[?62;22c",
	"\x1b[>0c":           "\x1b[>1;10;0c",
	"\x1b[>q":            "\x1bP>|exec-mcp\x1b\\",
	"\x1b[18t":           "\x1b[8;24;80t",
	"\x1b[?25$p":         "\x1b[?25;1$y",
	"\x1b[?2004$p":       "\x1b[?2004;2$y",
	"\x1b[?2026$p":       "\x1b[?2026;0$y",
	"\x1b[4$p":           "\x1b[4;2$y",
	"\x1b]11;?\a":        "\x1b]11;rgb:1616/1818/1d1d\a",
	"\x1b]4;196;?\x1b\\": "\x1b]4;196;rgb:ffff/0000/0000\x1b\\",
}

func TestQueriesAreAnsweredWithinAFlood(t *testing.T) {
	for query, want := range queries {
		r := newRig(80, 24, "\x1b[5;7H"+query+numbered(30000))
		if got := r.replies.String(); got != want {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}
}

func TestQueryFilter(t *testing.T) {
	kept := "猫\x1b[1m\x1b[2J\x1b]0;why;?\a\x1b]52;c;" + strings.Repeat("A", maxSequence) + "\x1b\\"
	for query := range queries {
		for _, size := range []int{1, 3, 1 << 20} {
			var out bytes.Buffer
			filter := NewQueryFilter(&out)
			for piece := range slices.Chunk([]byte(query+kept+query+"$ "), size) {
				_, _ = filter.Write(piece)
			}
			if out.String() != kept+"$ " {
				t.Errorf("%q in writes of %d: got %.60q", query, size, out.String())
			}
		}
	}
}

func TestModesCountWithoutAnEmulator(t *testing.T) {
	r := newRig(80, 24, "\x1b[?1;2004h\x1b=\x1b]0;title\a\x1b(B\x1b[m"+numbered(99999))
	if got, want := r.Modes(), (Modes{AppCursor: true, AppKeypad: true, BracketedPaste: true}); got != want {
		t.Errorf("got %+v", got)
	}
	if r.emu != nil || cap(r.backlog) > 2*backlogSlack {
		t.Errorf("emulator: %t; backlog: %d bytes", r.emu != nil, cap(r.backlog))
	}
}

func TestRedrawAndRestore(t *testing.T) {
	r := newRig(20, 5, "shell\x1b[?1049;1;2004;1002h\x1b=\x1b[?25l\x1b[2;4r\x1b[3;3H\x1b[7meditor\x1b(0")
	viewer := newRig(20, 5, "old text", string(r.Redraw()))
	if viewer.Modes() != r.Modes() || !bytes.Equal(viewer.Redraw(), r.Redraw()) {
		t.Errorf("viewer has %q, want %q", viewer.Redraw(), r.Redraw())
	}
	viewer.feed(Restore, Restore, "q")
	if got, want := viewer.Redraw(), newRig(20, 5, "shellq").Redraw(); !bytes.Equal(got, want) {
		t.Errorf("restored to %q, want %q", got, want)
	}
}

func TestFullScreen(t *testing.T) {
	const (
		vim = "\x1b[?1049h\x1b[?2004h\x1b[H~\r\n~\x1b[1;1H"
		top = "\x1b[?1h\x1b=\x1b[?25l\x1b[H\x1b[2Jload\r\n\x1b[Hload\r\n\x1b[4;1H"
	)
	for _, c := range []struct {
		name, output, stream string
		fullScreen           bool
	}{
		{"editor", "a" + vim, "a\x1b[?1049h", true},
		{"editor ends", "a" + vim + "bye\r\n\x1b[?1049lb", "a\x1b[?1049hb", false},
		{"pager", "\x1b[?1049h" + strings.Repeat("1\r\n2\r\n3\r\n:\r\x1b[K", 9), "\x1b[?1049h", true},
		{"top", top, "\x1b[?1h\x1b=\x1b[?25l\x1b[H", true},
		{"top ends", top + "\x1b[?1l$ ", "\x1b[?1h\x1b=\x1b[?25l\x1b[H$ ", false},
		{"clear", "\x1b[?1h\x1b[H\x1b[2Ja", "\x1b[?1h\x1b[H\x1b[2Ja", false},
		{"spinner", "\x1b[?25l\x1b[H|\r/", "\x1b[?25l\x1b[H|\r/", false},
		{"prompt after a kill", vim + "Killed\r\n\x1b[?2004h$ \x1b[H", "\x1b[?1049hKilled\r\n$ \x1b[H", false},
		{"prompt within tmux", "\x1b[?1049h\x1b[?2004lhi\r\n\x1b[?2004h$ ", "\x1b[?1049h", true},
		{"lines after a kill", vim + numbered(9), "\x1b[?1049h" + numbered(9), false},
		{"drawing again", vim + numbered(5) + "\x1b[H~", "\x1b[?1049h" + numbered(5) + "\x1b[H", true},
	} {
		for _, size := range []int{1, 1 << 20} {
			r := newRig(20, 4)
			for piece := range slices.Chunk([]byte(c.output), size) {
				r.feed(string(piece))
			}
			if got := r.streamed.String(); got != c.stream || r.Modes().FullScreen != c.fullScreen {
				t.Errorf("%s, writes of %d: stream %q, %+v", c.name, size, got, r.Modes())
			}
		}
	}
}

func TestCloseReleasesLinesAfterAKilledProgram(t *testing.T) {
	r := newRig(20, 4, "\x1b[?1049h~\x1b[Hdone\r\n")
	r.Close()
	r.Close()
	if got := r.streamed.String(); got != "\x1b[?1049hdone\r\n" {
		t.Errorf("stream %q", got)
	}
}

func TestSecretsAreHidden(t *testing.T) {
	secrets := secret.Set{{Value: "not a-real-value-123", Label: "[masked:KEY]"}}
	screen := func(output string) Screen {
		term := New(Options{Cols: 24, Rows: 2, Secrets: secrets})
		_, _ = term.Write([]byte(output))
		return term.Screen()
	}
	for output, want := range map[string]string{
		"k=not a-real-value-123;":                    "k=[masked:KEY]        ;",
		"12345678901234567890not a-real-value-123":   "12345678901234567890[masked:KEY]",
		"not a-\x1b[1mreal\r\n  -value-123":          "[masked:KEY]",
		"12345678901234567not a-real-value-123\r\n$": "[masked:KEY]\n$",
		"k=not a-real-val":                           "k=[masked:KEY]",
	} {
		if got := screen(output).Text; got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
	if !bytes.Equal(encode(t, screen("not a-real-value-123\r")), encode(t, screen("[masked:KEY]\r"))) {
		t.Error("the picture shows more than the label")
	}
}

func TestIdleTerminalIsSmall(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	term := New(Options{Cols: 120, Rows: 40})
	_, _ = term.Write([]byte("$ \x1b[?1049h" + numbered(50000) + strings.Repeat("x\x1b[S", 500)))
	term.Screen()
	if used := heap() - before; used > 1<<20 {
		t.Errorf("open: %d bytes", used)
	}
	term.Close()
	term.Screen()
	if used := heap() - before; used > 128<<10 {
		t.Errorf("closed: %d bytes", used)
	}
	runtime.KeepAlive(term)
}

func TestConcurrentUse(t *testing.T) {
	r := newRig(20, 5)
	var others sync.WaitGroup
	for _, use := range []func(){func() { r.Screen() }, func() { r.Redraw() }, func() { r.Modes() }, func() { r.Resize(21, 5); r.Resize(20, 5) }} {
		others.Go(func() {
			for range 100 {
				use()
			}
		})
	}
	for range 100 {
		r.feed("\x1b[?1049hx\x1b[6n\x1b[?1049lline\r\n")
	}
	others.Wait()
	if got := r.Screen().Text; got != "line\nline\nline\nline" {
		t.Errorf("got %q", got)
	}
}
