package output

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

var (
	plainParts = []string{"a", "word ", "\n", "\n", "\t", "猫", "😀", "e\u0301", strings.Repeat("long", 99), strings.Repeat("é\n", 9000), strings.Repeat("猫", 30000)}
	rawParts   = append(strings.Fields("\x1b \x1b[ \x1b] \x1b7 \x1b8 \x1b[31m \x1b[A \x1b[3A \x1b[B \x1b[9C \x1b[2D \x1b[K \x1b[1K \x1b[2K \x1b[J \x1b[H "+
		"\x1b[4G \x1b[2P \x1b[2@ \x1b[X \b \a \x00 \xff \xe7"), "\r", "\r\n", token, token[:9], noise(200), "a", "word ", "\n", "猫", "e\u0301", strings.Repeat("long", 99))
)

func textOf(parts []string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 60), func(drawn []string) string { return strings.Join(drawn, "") })
}

func split(t *rapid.T, text string) (pieces []string) {
	cuts := rapid.SliceOfN(rapid.IntRange(0, len(text)), 0, 20).Draw(t, "cuts")
	slices.Sort(cuts)
	from := 0
	for _, cut := range append(cuts, len(text)) {
		pieces, from = append(pieces, text[from:cut]), cut
	}
	return pieces
}

type failer interface{ Fatalf(string, ...any) }

// checkClean checks that neither splitting writes nor looking changes the text, and that all reads are valid.
func checkClean(t failer, o Options, pieces []string) {
	o.Max, o.Secrets = 1000, secrets
	atOnce, inPieces, drained := New(o), New(o), New(o)
	atOnce.max, inPieces.max = roomy, roomy // a short reach, but no gap
	write(atOnce, strings.Join(pieces, "")).Flush()
	watch := drained.WatchAfter(pattern("never"), Typed{Text: "word\ra"})
	for _, piece := range pieces {
		write(drained, piece)
		scan(watch)
		for _, text := range []string{
			write(inPieces, piece).Tail(50), drained.Drain(300, true).Text, drained.Page(-1, 9, 300).Text, drained.Grep(pattern("a"), 0, 0, 2, 300).Text,
		} {
			if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b\r\b") || strings.Contains(text, token) {
				t.Fatalf("unclean text %q", text)
			}
		}
	}
	inPieces.Flush()
	if got, want := whole(inPieces), whole(atOnce); got != want {
		t.Fatalf("in pieces %q\nat once   %q", got, want)
	}
}

func TestSplitsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := Options{Rows: rapid.IntRange(1, 5).Draw(t, "rows"), Cols: rapid.IntRange(0, 12).Draw(t, "cols")}
		checkClean(t, o, split(t, textOf(rawParts).Draw(t, "raw")))
	})
}

func FuzzClean(f *testing.F) {
	for i, c := range cleanCases {
		f.Add([]byte(c.raw), uint8(i), uint8(c.cols))
	}
	f.Fuzz(func(t *testing.T, raw []byte, step, cols uint8) {
		var pieces []string
		for piece := range slices.Chunk(raw, int(step)+1+len(raw)/50) {
			pieces = append(pieces, string(piece))
		}
		checkClean(t, Options{Rows: 3, Cols: int(cols)}, pieces)
	})
}

func TestDrainsJoinUpToTheLog(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, l, joined := textOf(plainParts).Draw(t, "text"), logOf(), ""
		for _, piece := range split(t, text) {
			joined += write(l, piece).Drain(roomy, false).Text
		}
		if joined != text || whole(l) != text {
			t.Fatalf("wrote %d bytes, drained %d, kept %d", len(text), len(joined), len(whole(l)))
		}
	})
}

func TestGrepAgreesWithRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := textOf(plainParts[:len(plainParts)-2]).Draw(t, "text")
		re := pattern(rapid.SampledFrom([]string{"word", "(?i)WORD|A", "^$", "(猫|😀)+a?$", `^\S+$`, "(?i)É|e", "(long){2}|\t"}).Draw(t, "pattern"))
		want := 0
		for line := range strings.Lines(text) {
			if re.MatchString(strings.TrimSuffix(line, "\n")) {
				want++
			}
		}
		if got := logOf(text).Grep(re, 0, 0, 0, 1000).Matches; got != want {
			t.Fatalf("%d matches, want %d", got, want)
		}
	})
}

// Line n reads n, so any shift shows.
func TestEveryLineIsAccountedFor(t *testing.T) {
	marker := regexp.MustCompile(`^\[\.\.\. (\d+) lines? (dropped|omitted) \.\.\.]\n`)
	rapid.Check(t, func(t *rapid.T) {
		follow := func(text string, next int) int {
			for line := range strings.Lines(text) {
				if found := marker.FindStringSubmatch(line); found != nil {
					skipped, _ := strconv.Atoi(found[1])
					next += skipped
				} else if next++; line != strconv.Itoa(next-1)+"\n" {
					t.Fatalf("line %d reads %q", next-1, line)
				}
			}
			return next
		}
		size, limit := rapid.IntRange(1000, 60000).Draw(t, "max"), rapid.IntRange(1000, 30000).Draw(t, "limit")
		l := New(Options{Max: size, Budget: NewBudget(rapid.IntRange(1000, 99000).Draw(t, "budget"))})
		written, drained := 0, 0
		for _, n := range rapid.SliceOfN(rapid.IntRange(1, 9000), 1, 4).Draw(t, "bursts") {
			write(l, numbers(written, written+n))
			written += n
			drained = follow(l.Drain(limit, false).Text, drained)
		}
		paged, e := 0, Excerpt{}
		for more := true; more; more = e.NextOffset > 0 {
			e = l.Page(e.NextOffset, 0, limit)
			paged = follow(e.Text, paged)
		}
		kept := l.Grep(pattern("^"), 0, 1, 0, limit).Matches
		if drained != written || paged != written || e.TotalLines != written || kept+e.DroppedLines != written {
			t.Fatalf("wrote %d, drained %d, paged %d, total %d, kept %d, dropped %d", written, drained, paged, e.TotalLines, kept, e.DroppedLines)
		}
		if got := len(whole(l)); got > size+markerRoom {
			t.Fatalf("kept %d bytes", got)
		}
	})
}
