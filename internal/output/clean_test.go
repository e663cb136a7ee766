package output

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"exec-mcp/internal/secret"
)

const (
	token = "not-a-real-value-123"
	label = "[masked:DEMO_API_TOKEN]"
	roomy = 32 << 20
)

var secrets = secret.FromEnviron([]string{"DEMO_API_TOKEN=" + token, "OTHER_KEY=abcd1234abcd"})

func write(l *Log, pieces ...string) *Log {
	for _, piece := range pieces {
		_, _ = l.Write([]byte(piece))
	}
	return l
}

func logOf(pieces ...string) *Log {
	return write(New(Options{Max: roomy, Secrets: secrets}), pieces...)
}

func whole(l *Log) string { return l.Page(0, 0, 2*roomy).Text }

func numbers(from, to int) string {
	var b strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintln(&b, i)
	}
	return b.String()
}

func noise(n int) string {
	p := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(p)
	return string(p)
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %.2000q", part, text)
		}
	}
}

var cleanCases = []struct {
	name, raw, want string
	cols            int
}{
	{name: "exact", raw: "  a\tb \n\n👩‍👩‍👧 e\u0301\f\x1f\n", want: "  a\tb \n\n👩‍👩‍👧 e\u0301\f\x1f\n"},
	{name: "line ends", raw: "one line\r\ntwo lines\r\r\nthree\r", want: "one line\ntwo lines\nthree"},
	{name: "colours", raw: "\x1b[1;38:5:1m\x1b[Kred\x1b(B\x1b[m \x1b[?25lplain\a", want: "red plain"},
	{name: "link", raw: "\x1b]8;;file:///a\x1b\\text\x1b]8;;\a.", want: "text."},
	{name: "open title", raw: "a\x1b]0;oops\nERROR\n", want: "a\nERROR\n"},
	{name: "open control", raw: "a\x1b[12\nb\x1b\nc", want: "a\nb\nc"},
	{name: "progress", raw: "\r\x1b[K9/10 slow\r\x1b[K10/10\n", want: "10/10\n"},
	{name: "overwrite", raw: "abcdef\rXY", want: "XYcdef"},
	{name: "backspace", raw: "lx\b \bs\n", want: "ls\n"},
	{name: "overstrike", raw: "b\bb_\bu", want: "bu"},
	{name: "wide backspace", raw: "a猫\b\b\x1b[Kb", want: "ab"},
	{name: "half a wide character", raw: "猫猫\rx\x1b[4Gy", want: "x  y"},
	{name: "combining mark", raw: "e\u0301x\ra", want: "ax"},
	{name: "insert", raw: "$ eho\b\b\x1b[1@c\r\n", want: "$ echo\n"},
	{name: "delete", raw: "$ eccho\x1b[3D\x1b[P\r\n", want: "$ echo\n"},
	{name: "erase characters", raw: "abcd\r\x1b[2X", want: "  cd"},
	{name: "erase to the cursor", raw: "abcd\x1b[2G\x1b[1K", want: "  cd"},
	{name: "right past the end", raw: "a\x1b[3Cb", want: "a   b"},
	{name: "node", raw: "\x1b[1G\x1b[0J> \x1b[3G1+1\r\r\n2\r\n\x1b[1G\x1b[0J> \x1b[3G", want: "> 1+1\n2\n> "},
	{name: "npm", raw: "top\na 1\nb 1\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Ga 2\nb 2\n", want: "top\na 2\nb 2\n"},
	{name: "docker", raw: "a: wait\nb: wait\n\x1b[2A\x1b[2K\ra: complete\r\x1b[2Bdone\n", want: "a: complete\nb: wait\ndone\n"},
	{name: "cargo", raw: "  Building [=> ] 1/2\r\x1b[K Compiling b\n  Building [==>] 2/2\r\x1b[K Finished\n", want: " Compiling b\n Finished\n"},
	{name: "erase below", raw: "top\na\nb\n\x1b[2F\x1b[Jc\n", want: "top\nc\n"},
	{name: "save and restore", raw: "got \x1b71%\x1b8\x1b[K100%\n", want: "got 100%\n"},
	{name: "status line", raw: "A\n\x1b7\x1b[40;0fProgress 10%\x1b8ok\n", want: "A\nProgress 10%\nok\n"},
	{name: "restore alone", raw: "a\n\x1b8b", want: "a\nb"},
	{name: "clear", raw: "a\nb\x1b[H\x1b[2J\x1b[3Jc\n\x1b[H\x1b[Jd", want: "a\nb\nc\nd"},
	{name: "absolute", raw: "a\n\x1b[1;1Hb\x1b[9Ac", want: "a\nbc"},
	{name: "huge parameters", raw: "ab\x1b[99999999999999999999D\x1b[2000000000Xc\x1b[2000000000A", want: "c"},
	{name: "reach", raw: numbers(0, 100) + "\x1b[99A\x1b[J", want: numbers(0, 60)},
	{name: "stray bytes", raw: "a\x00b\xffc\xe7\x8c", want: "a␀b\ufffdc\ufffd\ufffd"},
	{name: "names", raw: strings.Repeat("./a\x00", 99), want: strings.Repeat("./a␀", 99)},
	{name: "binary", raw: "head" + strings.Repeat("\x00", 999) + "done\n", want: "head\n[binary output: 999 bytes]\ndone\n"},
	{name: "text after binary", raw: strings.Repeat("\xff", 99) + numbers(0, 200), want: "[binary output: 99 bytes]\n" + numbers(0, 200)},
	{name: "secret", raw: "x " + token[:5] + "\x1b[1m" + token[5:] + token + "\n", want: "x " + label + label + "\n"},
	{name: "padded progress", raw: "012345678 \rabcdefghi \r", want: "abcdefghi ", cols: 20},
	{name: "margin", raw: "$ echo 789 \rabc\r\n", want: "$ echo 789abc\n", cols: 10},
	{name: "full row", raw: "0123456789\rabcdefghij\r\n", want: "abcdefghij\n", cols: 10},
	{name: "wrapped redraw", raw: "top\r\n> 23456789abc\x1b[1A\x1b[1G\x1b[0J> new", want: "top\n> new", cols: 10},
}

func TestClean(t *testing.T) {
	for _, c := range cleanCases {
		t.Run(c.name, func(t *testing.T) {
			for _, pieces := range [][]string{{c.raw}, bytesOf(c.raw)} {
				l := write(New(Options{Max: roomy, Cols: c.cols, Secrets: secrets}), pieces...)
				l.Flush()
				equal(t, whole(l), c.want)
			}
		})
	}
}

func bytesOf(text string) (pieces []string) {
	for i := range len(text) {
		pieces = append(pieces, text[i:i+1])
	}
	return pieces
}

func TestRandomBytesAreSummedUp(t *testing.T) {
	text := whole(logOf("before\n", noise(1<<20), "\nafter\n"))
	contains(t, text, "before\n", "[binary output: 1048", "\nafter\n")
	equal(t, len(text) < 100, true)
}

func TestResize(t *testing.T) {
	l := logOf("a\nb\nc\n")
	l.Resize(4, 1)
	equal(t, whole(write(l, "\x1b[9A\x1b[J1234 \r5")), "a\nb\n12345")
}
