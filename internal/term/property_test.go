package term

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the same cases on every run, unless the command line says otherwise
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func joined(piece *rapid.Generator[string], least, most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(piece, least, most), func(s []string) string { return strings.Join(s, "") })
}

var anyOutput = joined(rapid.OneOf(
	rapid.SampledFrom([]string{
		"a", "some text", "猫", "e\u0301", "👩‍💻", "🇳🇿", "\r\n", "\n", "\t", "\b", "\x0e", "\x0f", "\xff", "\x1b",
		"\x1b7", "\x1b8", "\x1bM", "\x1bD", "\x1bE", "\x1bH", "\x1bc", "\x1b(0", "\x1b(B", "\x1b[!p", "\x1b]0;x", "\a", "\x1b\\",
		"\x1b[" + strings.Repeat("1;", 99) + "m", "\x1b[38;2m", "\x1b[38:5:999m", "\x1b[44m",
	}),
	rapid.Custom(func(t *rapid.T) string {
		number := rapid.SampledFrom([]string{"", "0", "1", "2", "3", "4", "6", "7", "100", "2000000000", "99999999999999999999"})
		final := rapid.SampledFrom(strings.Split("@ABCDEFGHIJKLMPSTXZ`abcdefghlmnrsu", ""))
		return "\x1b[" + number.Draw(t, "first") + ";" + number.Draw(t, "second") + final.Draw(t, "final")
	}),
	rapid.StringMatching(`\x1b\[\?(1|6|7|25|47|69|1048|1049|2048)[hl]`),
), 10, 80)

func TestSplitsAndGlancesChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := rapid.IntRange(1, 12).Draw(t, "cols"), rapid.IntRange(1, 6).Draw(t, "rows")
		output := anyOutput.Draw(t, "output")
		whole, split := newRig(cols, rows, output), newRig(cols, rows)
		for i := range len(output) {
			split.feed(output[i : i+1])
			split.Screen()
		}
		if a, b := whole.Screen(), split.Screen(); a.Text != b.Text || a.Cursor != b.Cursor {
			t.Fatalf("whole: %q at %v; split: %q at %v", a.Text, a.Cursor, b.Text, b.Cursor)
		}
		if whole.replies.String() != split.replies.String() || whole.streamed.String() != split.streamed.String() {
			t.Fatalf("whole: %q, %q; split: %q, %q", &whole.replies, &whole.streamed, &split.replies, &split.streamed)
		}
	})
}

func TestAnyOutputSurvivesResizing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(8, 4)
		for range 3 {
			cols, rows := rapid.IntRange(1, 12).Draw(t, "cols"), rapid.IntRange(1, 6).Draw(t, "rows")
			r.Resize(cols, rows)
			r.feed(anyOutput.Draw(t, "output"), string(rapid.SliceOf(rapid.Byte()).Draw(t, "noise")))
			s := r.Screen()
			for _, row := range s.lines {
				mended := slices.Clone(row)
				if mendWide(mended); !slices.Equal(row, mended) {
					t.Fatalf("half a wide character in %q", s.Text)
				}
			}
			r.Redraw()
			if !utf8.ValidString(s.Text) || strings.Count(s.Text, "\n") >= rows || s.Cursor.Row >= rows || s.Cursor.Col >= cols {
				t.Fatalf("%q at %v", s.Text, s.Cursor)
			}
		}
	})
}

func TestSkippingLeavesTheSameScreen(t *testing.T) {
	lines := joined(rapid.SampledFrom([]string{
		"a", "猫", strings.Repeat("long line ", 9), "\r\n", "\r\n\r\n", "\r", "\n", "\t",
		"\x1b[m", "\x1b[1m", "\x1b[22m", "\x1b[31m", "\x1b[0;44m", "\x1b[K", "\x1b[3G",
	}), 40, 200)
	rapid.Check(t, func(t *rapid.T) {
		start := fmt.Sprintf("old\r\nrows\x1b[%d;4r\x1b[%d;2H", rapid.IntRange(1, 3).Draw(t, "top"), rapid.IntRange(1, 4).Draw(t, "row"))
		text := lines.Draw(t, "text") + "\r\n1\r\n2\r\n3\r\n"
		plain := newEmulator(8, 4)
		plain.write([]byte(start + text))
		if got, want := newRig(8, 4, start, text).current().paint(), plain.paint(); !bytes.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
