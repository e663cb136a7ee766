package output

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"exec-mcp/internal/secret"
)

func BenchmarkWrite(b *testing.B) {
	seq := numbers(10000000, 10100000)
	repeat := func(text string) string { return strings.Repeat(text, 1<<20/len(text)) }
	for _, c := range []struct {
		name, text, watch string
		secrets           secret.Set
	}{
		{name: "seq", text: seq},
		{name: "secrets", text: repeat("an ordinary line of a build log, with nothing to hide\n"), secrets: secrets},
		{name: "watched", text: seq, watch: "ready"},
		{name: "crlf", text: strings.ReplaceAll(seq, "\n", "\r\n")},
		{name: "cjk", text: repeat("吾輩は猫である。名前はまだ無い。\n")},
		{name: "colour", text: repeat("\x1b[32mok\x1b[0m test \x1b[1;34mname\x1b[0m passed\n")},
		{name: "progress", text: repeat("\r\x1b[Kdownloading 1234/5000")},
		{name: "endless", text: repeat("x")},
		{name: "endless-watched", text: repeat("x"), watch: "ready"},
		{name: "zeros", text: repeat("\x00")},
		{name: "random", text: noise(1 << 20)},
	} {
		for _, size := range []int{4 << 10, 64 << 10} {
			b.Run(fmt.Sprintf("%s/%d", c.name, size), func(b *testing.B) {
				l, text := New(Options{Max: roomy, Budget: NewBudget(8 * roomy), Secrets: c.secrets}), []byte(c.text)
				w := l.Watch(pattern(c.watch))
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				for b.Loop() {
					for piece := range slices.Chunk(text, size) {
						if _, _ = l.Write(piece); c.watch != "" {
							scan(w)
						}
					}
				}
			})
		}
	}
}

func BenchmarkRead(b *testing.B) {
	l := logOf(strings.Repeat("12:00:01 INFO server handled request for /api/users in 12 ms\n", 600000))
	b.Run("page", func(b *testing.B) {
		for b.Loop() {
			l.Page(300000, 200, limit)
		}
	})
	for _, text := range []string{"needle", "error", "(?i)error", "error|warn", `\d{5}`, errorLine().String()} {
		b.Run(fmt.Sprintf("grep/%.12s", text), func(b *testing.B) {
			for re := pattern(text); b.Loop(); {
				l.Grep(re, 0, 0, 0, limit)
			}
		})
	}
}

func BenchmarkEchoHi(b *testing.B) {
	budget := NewBudget(roomy)
	b.ReportAllocs()
	for b.Loop() {
		l := write(New(Options{Max: roomy, Budget: budget}), "hi\n")
		l.Flush()
		l.Drain(limit, false)
		l.Release()
	}
}
