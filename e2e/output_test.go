package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const (
	demoSecret   = "not-a-real-value-123"
	demoVariable = "DEMO_API_TOKEN=" + demoSecret
	demoLabel    = "[masked:DEMO_API_TOKEN]"
)

// numberLines is what seq prints.
func numberLines(first, last int) string {
	var text strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintln(&text, n)
	}
	return text.String()
}

func TestOutputIsCleanText(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		for command, want := range map[string]string{
			`for i in $(seq 5000); do printf '\r\033[K%d/5000' $i; done; echo`: "5000/5000\n",
			`printf 'a\0b\377c'`:                       "a␀b�c",
			`printf 'a\033]0;oops'; echo; echo ERROR`:  "a\nERROR\n",
			`printf '\033[31m  a\tb\033[m \r\n\n'`:     "  a\tb \n\n",
			`printf 'a 1\nb 1\n\033[2Aa 2\nb 2\n'`:     "a 2\nb 2\n",
			`printf 'kept\n\033[H\033[2J\033[3Jnew\n'`: "kept\nnew\n",
			`printf 'ax\bb 👩‍💻\n'`:                     "ab 👩‍💻\n",
			`head -c 4096 /dev/zero`:                   "[binary output: 4096 bytes]\n",
		} {
			for _, pty := range []bool{false, true} {
				equal(t, fmt.Sprint(command, " with pty ", pty), s.exec(command, args{"pty": pty}).Output, want)
			}
		}
	})
}

func TestCharacterSplitAcrossPollsComesOnce(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		first := s.exec(`printf 'a\347'; read; printf '\214\253\n'`, args{"waitFor": "a"})
		s.do("submit", first.SessionID)
		equal(t, "polls", []string{first.Output, s.finish(first.SessionID).Output}, []string{"a", "猫\n"})
	})
}

func TestLongOutputIsCutAndStaysInTheLog(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	r := s.exec(`seq 200000; echo 'error: boom'; seq 200000; exit 1`, args{"yieldMs": longMs})
	contains(t, r.Output, "1\n2\n3\n", "\n200000:error: boom\n", "\n199999\n200000\n", fmt.Sprint(r.OmittedLines, " lines omitted"))
	contains(t, r.Hint, r.SessionID, "log")
	equal(t, "small, counted, unlisted", []any{len(r.Output) < 12500, r.TotalLines, len(s.do("list", "").Sessions)}, []any{true, 400001, 0})

	var log strings.Builder
	for offset, more := 0, true; more; more = offset > 0 {
		page := s.do("log", r.SessionID, args{"offset": offset})
		log.WriteString(page.Output)
		offset = page.NextOffset
	}
	equal(t, "the pages join up", log.String() == numberLines(1, 200000)+"error: boom\n"+numberLines(1, 200000), true)

	found := s.do("log", r.SessionID, args{"grep": "^err", "context": 1})
	equal(t, "grep", []any{found.Output, found.Matches}, []any{"199999-200000\n200000:error: boom\n200001-1\n", 1})
	found = s.do("log", r.SessionID, args{"grep": "^7.$", "offset": 200000, "limit": 1})
	equal(t, "grep from an offset", []any{found.Output, found.Matches}, []any{"200070:70\n", 10})
}

func TestOutputIsWholeUpToTheCapAndAHugeLineIsCutBetweenCharacters(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		whole := s.exec(`yes | head -c 30000`)
		equal(t, "size and session", []any{len(whole.Output), whole.SessionID}, []any{30000, ""})

		r := s.exec(`yes 😀 | head -100000 | tr -d '\n'`)
		for _, text := range []string{r.Output, s.do("log", r.SessionID).Output} {
			contains(t, text, "😀[... ", " omitted ...]😀")
			lacks(t, text, "�")
			equal(t, "within the cap", len(text) <= 30000, true)
		}
	})
}

func TestFloodKeepsItsEndsAndItsLineCount(t *testing.T) {
	t.Parallel()
	s := start(t, setup{config: `{tools: {exec: {maxOutputChars: 100000}}}`})
	const lines = 4<<20 + 2
	r := s.exec(`echo first; yes | head -n 4194304; echo last`, args{"yieldMs": longMs})
	contains(t, r.Output, "first\ny\n", "y\nlast\n", fmt.Sprint(r.DroppedLines, " lines dropped"))
	shown := strings.Count(r.Output, "y\n") + 2
	equal(t, "total, and its parts", []int{r.TotalLines, shown + r.OmittedLines + r.DroppedLines}, []int{lines, lines})
	equal(t, "kept within the cap", 2*(lines-r.DroppedLines) <= 100000, true)
	equal(t, "the last line by number", s.do("log", r.SessionID, args{"offset": lines - 1}).Output, "last\n")
}

func TestTotalBudgetTakesLeftoversThenReadLogsThenUnreadOnes(t *testing.T) {
	t.Parallel()
	s := start(t, setup{config: `{tools: {exec: {maxTotalOutputChars: 2000000}}}`})
	const fill = `seq 100000` // 589 kB, so that three fit
	unread := func(command string) string {
		id := s.background(command)
		for s.nextEvent().SessionID != id {
		}
		return id
	}
	ids := []string{unread(fill), unread(fill), s.exec(fill).SessionID}
	s.finish(ids[1])
	for _, step := range []struct {
		command string
		shrunk  []bool
	}{
		{`true; echo`, []bool{false, false, false}},
		{fill, []bool{false, false, true}},
		{fill, []bool{false, true, true}},
		{fill + ";" + fill + ";" + fill, []bool{true, true, true}},
	} {
		unread(step.command + "; echo end")
		for i, id := range ids {
			r := s.do("log", id, args{"limit": 1})
			equal(t, fmt.Sprint("log ", i, " after ", step.command),
				[]any{r.DroppedLines > 0, r.Status, r.TotalLines, r.Output}, []any{step.shrunk[i], "completed", 100000, "100000\n"})
		}
	}
}

func TestSecretIsMaskedWhereverItShows(t *testing.T) {
	onEachRoute(t, setup{env: []string{demoVariable, "SSH_KEY=/home/me/id_rsa", "THEME_KEY=solarized"}}, func(t *testing.T, s *server) {
		masked := func(r result) result {
			t.Helper()
			for _, form := range []string{r.Text, asJSON(t, r.Structured)} {
				contains(t, form, demoLabel)
				lacks(t, form, demoSecret[:8], demoSecret[8:])
			}
			return r
		}
		r := masked(s.exec(`printenv DEMO_API_TOKEN SSH_KEY THEME_KEY`))
		equal(t, "output", r.Output, demoLabel+"\n/home/me/id_rsa\nsolarized\n")
		contains(t, r.Hint, "$NAME")
		masked(s.exec(`printf 'not-a-\033[1mreal'; sleep 0.05; echo -value-123`))
		masked(s.exec(`seq 9999; echo "error: $DEMO_API_TOKEN"; seq 9999; false`))

		id := masked(s.untilPrompt(`printenv DEMO_API_TOKEN; read -p '> '`, args{"cols": 15})).SessionID
		for _, action := range []string{"screen", "log", "poll"} {
			masked(s.do(action, id))
		}
		equal(t, "matches of the value", s.do("log", id, args{"grep": "real-value"}).Matches, 0)
		masked(s.untilPrompt(`tput smcup; printenv DEMO_API_TOKEN; read`))

		for _, with := range []args{{}, {"title": "use " + demoSecret}} {
			masked(s.exec("echo "+demoSecret, with, args{"background": true}))
			event := s.nextEvent()
			equal(t, "the event's tail", event.Tail, demoLabel+"\n")
			lacks(t, event.Name, demoSecret)
			masked(s.do("list", ""))
		}
		listing, _ := s.run("ps", "--json")
		lacks(t, listing, demoSecret)
	})
}

func TestMaskingCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	s := start(t, setup{env: []string{demoVariable}, config: `{tools: {exec: {maskSecrets: false}}}`})
	equal(t, "output", s.exec(`printenv DEMO_API_TOKEN`).Output, demoSecret+"\n")
}
