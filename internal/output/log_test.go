package output

import (
	"regexp"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

const limit = 30000

func drain(l *Log, pieces ...string) string { return write(l, pieces...).Drain(limit, false).Text }

func pattern(text string) *regexp.Regexp { return regexp.MustCompile("(?m)" + text) }

func TestDrainInMidCharacter(t *testing.T) {
	l := logOf()
	equal(t, drain(l, "a\xe7"), "a")
	equal(t, drain(l, "\x8c\xab\n"), "猫\n")
	equal(t, drain(l), "")
}

func TestDrainAndRedraw(t *testing.T) {
	l := logOf()
	equal(t, drain(l, "top\ngot 10%"), "top\ngot 10%")
	equal(t, drain(l, "\rgot 10%"), "")
	equal(t, drain(l, "\x1b[5A\r\x1b[Kgot 20%"), "got 20%")
	equal(t, drain(l, "\n"), "\n")
	equal(t, whole(l), "top\ngot 20%\n")
}

func TestLookingFreezesNothing(t *testing.T) {
	l := logOf("a\n猫猫")
	equal(t, l.Tail(4), "猫")
	equal(t, l.OpenLine(), "猫猫")
	equal(t, drain(l, "\x1b[F\x1b[Jb\n"), "b\n")
	equal(t, l.OpenLine(), "")
}

func TestEmpty(t *testing.T) {
	equal(t, logOf("\x1b[?25l\x1b[0m \r\n").Empty(), true)
	equal(t, logOf("a").Empty(), false)
}

func TestDrainCutsAndPicksErrors(t *testing.T) {
	text := numbers(0, 200000) + "error: boom\n" + numbers(200001, 400000)
	l := logOf(text)
	e := l.Drain(limit, true)
	contains(t, e.Text, "0\n1\n2\n", "lines omitted ...]\n", "\n200000:error: boom\n", "399999\n")
	contains(t, e.Text, numbers(e.OmittedFrom-1, e.OmittedFrom)+"[...", "]\n"+numbers(e.OmittedFrom+e.OmittedLines, 400000))
	equal(t, e.Cut && len(e.Text) < limit*2/5+200, true)
	equal(t, whole(l) == text, true)
	equal(t, strings.Contains(drain(logOf(text)), "boom"), false)

	many := logOf(numbers(0, 9999), strings.Repeat("TypeError: x\n", 50), numbers(0, 9999))
	equal(t, strings.Count(many.Drain(limit, true).Text, "TypeError"), maxErrorLines)
}

func TestHugeLine(t *testing.T) {
	half := strings.Repeat("😀", 100000)
	l := logOf("first\n", half, "needle", half, "\nlast\n")
	for _, e := range []Excerpt{l.Drain(limit, false), l.Page(1, 0, limit)} {
		contains(t, e.Text, "😀[... ", " bytes omitted ...]😀")
		equal(t, e.Cut && e.OmittedLines == 0 && utf8.ValidString(e.Text) && len(e.Text) <= limit, true)
	}
	equal(t, l.Page(0, 0, limit).NextOffset, 1)
	equal(t, l.Page(1, 0, limit).NextOffset, 2)
	contains(t, l.Grep(pattern("ne+dle"), 0, 0, 0, limit).Text, "1:[...]😀", "😀needle😀", "😀[...]\n")
	equal(t, l.Grep(pattern("😀"), 0, 0, 0, limit).Matches, 1)
	equal(t, logOf("a", half, "z").Grep(pattern("^😀|😀$"), 0, 0, 0, limit).Matches, 0)
}

func TestEndlessLineStaysWithinMax(t *testing.T) {
	l := write(New(Options{Max: 1000}), "start", strings.Repeat("猫", 1<<20), "end")
	text := whole(l)
	contains(t, text, "start猫", " bytes dropped ...]猫", "猫end")
	equal(t, len(text) <= 1000+markerRoom && l.Page(0, 0, limit).TotalLines == 1, true)
}

func TestPage(t *testing.T) {
	l := logOf(numbers(0, 10), "open")
	equal(t, l.Page(-1, 2, limit), Excerpt{Text: "9\nopen", Offset: 9, TotalLines: 11})
	equal(t, l.Page(2, 2, limit), Excerpt{Text: "2\n3\n", Offset: 2, NextOffset: 4, TotalLines: 11})
	equal(t, l.Page(2, 0, 5), Excerpt{Text: "2\n3\n", Offset: 2, NextOffset: 4, TotalLines: 11, Cut: true})
	equal(t, l.Page(50, 0, limit), Excerpt{Offset: 50, TotalLines: 11})
	equal(t, logOf().Page(-1, 200, limit), Excerpt{})
}

func TestGrep(t *testing.T) {
	l := logOf(numbers(0, 30))
	equal(t, l.Grep(pattern("^(5|6|20)$"), 0, 0, 1, limit),
		Excerpt{Text: "4-4\n5:5\n6:6\n7-7\n--\n19-19\n20:20\n21-21\n", Offset: 4, TotalLines: 30, Matches: 3})
	equal(t, l.Grep(pattern("1"), 15, 2, 0, limit),
		Excerpt{Text: "15:15\n16:16\n", Offset: 15, NextOffset: 17, TotalLines: 30, Matches: 6})
	equal(t, l.Grep(pattern("15"), 0, 0, 1<<62, 20).Text, "14-14\n15:15\n16-16\n")
	equal(t, l.Grep(pattern("."), 0, 0, 0, 9).NextOffset, 2)
	equal(t, l.Grep(pattern(`1\s2`), 0, 0, 0, limit).Matches, 0)
	equal(t, logOf("ERROR\n\u212a\nk\n").Grep(pattern("(?i)error|k"), 0, 0, 0, limit).Matches, 3)
}

func TestSecretsSurviveNoCut(t *testing.T) {
	l := logOf()
	equal(t, drain(l, "a "+token[:10]), "a ")
	equal(t, l.Tail(99), "a ")
	equal(t, drain(l, token[10:]), label)
	equal(t, drain(l, "\ny/n"), "\ny/n")
	equal(t, drain(l, token[1:]), "y/"+label)
	equal(t, drain(l, " abcd1234abcd"), " [masked:OTHER_KEY]")
	equal(t, l.Grep(pattern("real"), 0, 0, 0, limit).Matches, 0)
	equal(t, drain(l, "\nnot-a"), "\n")
	l.Flush()
	equal(t, drain(l), "not-a")

	flood := write(New(Options{Max: 1000, Secrets: secrets}), strings.Repeat(token, 1<<14))
	equal(t, strings.Contains(whole(flood), "-"), false)
}

func TestBudgetOrder(t *testing.T) {
	budget, text := NewBudget(400000), numbers(0, 20000)
	open := func() *Log {
		l := write(New(Options{Max: roomy, Budget: budget}), text)
		l.Flush()
		return l
	}
	intact := func(l *Log) bool { return whole(l) == text }
	unread, read, leftover := open(), open(), open()
	drain(read)
	leftover.MarkExpendable()

	open()
	equal(t, [3]bool{intact(unread), intact(read), intact(leftover)}, [3]bool{true, true, false})
	open()
	equal(t, [2]bool{intact(unread), intact(read)}, [2]bool{true, false})
	open()
	equal(t, intact(unread), false)
	equal(t, budget.used.Load() <= 400000, true)
	for _, l := range append([]*Log{}, budget.logs...) {
		equal(t, l.Tail(2000), text[len(text)-2000:])
		l.Release()
		equal(t, drain(l, "late")+l.Tail(9)+whole(l), "")
	}
	equal(t, budget.used.Load(), 0)
}

func TestConcurrentUse(t *testing.T) {
	budget, text := NewBudget(200000), numbers(0, 5000)
	var wg sync.WaitGroup
	for range 3 {
		l := New(Options{Max: 150000, Budget: budget})
		wg.Go(func() {
			for range 50 {
				write(l, text, "\x1b[9A\x1b[J")
			}
			l.Release()
		})
		wg.Go(func() {
			w := l.Watch(pattern("never"))
			for range 50 {
				l.Drain(1000, true)
				l.Grep(pattern("99"), 0, 0, 1, 1000)
				equal(t, scan(w), false)
			}
		})
	}
	wg.Wait()
	equal(t, budget.used.Load(), 0)
}

func TestRedrawFromAboveAReturnedLineReplacesIt(t *testing.T) {
	l := logOf("first\nthe second")
	drain(l)
	write(l, "\x1b[A\rone 1\ntwo 1", "\x1b[A\rone 2\ntwo 2")
	equal(t, l.Tail(99), "first\none 2\ntwo 2")
}
