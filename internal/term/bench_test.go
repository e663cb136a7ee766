package term

import (
	"strings"
	"testing"
)

var floods = []struct{ name, unit string }{
	{"short", "y\r\n"},
	{"plain", strings.Repeat("some words ", 10) + "\r\n"},
	{"coloured", "\x1b[32mok\x1b[0m a test with a name of the usual length \x1b[2m(12 ms)\x1b[0m\r\n"},
	{"never-reset", "\x1b[32mok\x1b[39m a test with a name of the usual length \x1b[2m(12 ms)\x1b[22m\r\n"},
	{"one-line", "abcdefgh"},
	{"wide", strings.Repeat("猫", 50) + "\r\n"},
	{"redraws", "\x1b[5;1H\x1b[7ma row of a full-screen program\x1b[m\x1b[K"},
	{"queries", "\x1b[6n"},
}

func eachFlood(b *testing.B, run func(b *testing.B, term *Terminal, write []byte)) {
	for _, flood := range floods {
		b.Run(flood.name, func(b *testing.B) {
			run(b, New(Options{Cols: 120, Rows: 40}), []byte(strings.Repeat(flood.unit, 4096/len(flood.unit))))
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	eachFlood(b, func(b *testing.B, term *Terminal, write []byte) {
		b.SetBytes(int64(len(write)))
		for b.Loop() {
			_, _ = term.Write(write)
		}
	})
}

// BenchmarkFirstScreen includes making the emulator.
func BenchmarkFirstScreen(b *testing.B) {
	eachFlood(b, func(b *testing.B, _ *Terminal, write []byte) {
		for b.Loop() {
			b.StopTimer()
			term := New(Options{Cols: 120, Rows: 40})
			for range 30 {
				_, _ = term.Write(write)
			}
			b.StartTimer()
			term.Screen()
		}
	})
}
