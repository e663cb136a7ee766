package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A generator returns the next piece of some kind of output.
type generator func(*rand.Rand) string

// generate returns at least size bytes, the same on every run.
func generate(next generator, size int) string {
	var out strings.Builder
	for random := seeded(); out.Len() < size; {
		out.WriteString(next(random))
	}
	return out.String()
}

func numbered(format string, count int) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, format, i+1)
	}
	return out.String()
}

func word(r *rand.Rand) string {
	words := [...]string{"buffer", "index", "parser", "socket", "value", "config", "request", "token", "stream", "cache"}
	return words[r.IntN(len(words))]
}

func compilerLog(r *rand.Rand) string {
	name, line := word(r), r.IntN(2000)
	return fmt.Sprintf("src/%s/%s.c:%d:9: warning: unused variable ‘%s’ [-Wunused-variable]\n%5d |\tint %s = %d;\n      |\t    ^~~~~\n",
		word(r), word(r), line, name, line, name, r.Int32())
}

// colouredLog has four escape sequences a line, as a compiler's messages do.
func colouredLog(r *rand.Rand) string {
	return fmt.Sprintf("\x1b[1msrc/%s/%s.c:%d:9:\x1b[0m \x1b[1;35mwarning:\x1b[0m unused variable '%s' in function '%s_%s'\n",
		word(r), word(r), r.IntN(2000), word(r), word(r), word(r))
}

func oneLineJSON(r *rand.Rand) string {
	return fmt.Sprintf(`{"id":%d,"name":"%s","tags":["%s","%s"],"html":"<a href=\"/%s\">"},`, r.Int32(), word(r), word(r), word(r), word(r))
}

func cjk(r *rand.Rand) string {
	line := make([]rune, 10+r.IntN(60))
	for i := range line {
		starts := [...]rune{'一', '語', 'ぁ', '가'}
		line[i] = starts[r.IntN(len(starts))] + r.Int32N(80)
	}
	return string(line) + "。\n"
}

// heavyColour gives every character a colour of its own.
func heavyColour(r *rand.Rand) string {
	var line strings.Builder
	for range 80 {
		fmt.Fprintf(&line, "\x1b[38;2;%d;%d;%dm%c", r.IntN(256), r.IntN(256), r.IntN(256), 'a'+r.IntN(26))
	}
	return line.String() + "\x1b[0m\n"
}

func binary(r *rand.Rand) string { return string([]byte{byte(r.Uint32())}) }
