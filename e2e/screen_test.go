package e2e

import (
	"bytes"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"exec-mcp/internal/testenv"
)

// press sends keys, and returns what the program shows when it next waits.
func (s *server) press(id string, keys ...string) result {
	s.t.Helper()
	r := s.do("send-keys", id, args{"keys": keys, "timeout": longMs})
	if r.Status == "running" && !r.AtPrompt {
		s.t.Fatalf("after %q the program is not at a prompt: %s", keys, r.Text)
	}
	return r
}

func TestTerminalAnswersQueriesAndFollowsModes(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		for command, want := range map[string]string{
			`printf '\033[5;7H\033[6n'; read -rsd R p; echo "${p#*[}"`: "5;7\n",
			`printf '\033[c'; read -rsd c p; echo "${p:1:2}"`:          "[?\n",
			`printf '\033]11;?\a'; read -rsn9 p; echo "${p:2}"`:        "11;rgb:\n",
		} {
			equal(t, command, s.exec("stty -echo; "+command, args{"pty": true}).Output, want)
		}
		id := s.exec(`stty -echo; printf '\033[?1;2004hup'; read -rsn3 k; printf %q "$k"`, args{"pty": true, "waitFor": "up"}).SessionID
		equal(t, "the arrow", s.press(id, "Up").Output, `$'\EOA'`)
	})
}

func TestScreenShowsCursorHighlightAndPicture(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		id := s.untilPrompt(`printf 'one\n\033[7mtwo\033[m\n\033[48;2;200;0;0m          \033[m\n'; read -p '猫> '`, args{"cols": 10, "rows": 5}).SessionID
		r := s.do("screen", id, args{"image": true})
		equal(t, "screen", []any{r.Output, r.Cursor.Row, r.Cursor.Col, r.Highlighted}, []any{"one\ntwo\n\n猫>", 3, 4, []int{1, 2}})
		picture, err := png.Decode(bytes.NewReader(r.Image))
		check(t, err)
		middle := picture.Bounds().Max.Div(2)
		equal(t, "the middle of the picture", color.RGBAModel.Convert(picture.At(middle.X, middle.Y)), color.Color(color.RGBA{200, 0, 0, 255}))

		contains(t, s.do("poll", id).Output, "one\ntwo\n")
		s.do("kill", id)
		contains(t, s.do("screen", id).Output, "one\ntwo\n")
		s.refused("process", args{"action": "screen", "sessionId": s.background("true")}, "pty")
	})
}

func TestResizeSignalsTheProgram(t *testing.T) {
	onEachRoute(t, setup{}, func(t *testing.T, s *server) {
		r := s.exec(`trap 'stty size; printf %060d 0' WINCH; stty size; while :; do sleep 0.02; done`, args{"pty": true, "waitFor": `\n`})
		equal(t, "the default size", r.Output, "40 120\n")
		s.do("resize", r.SessionID, args{"cols": 50})
		zeros := strings.Repeat("0", 60)
		equal(t, "the stream", s.do("poll", r.SessionID, args{"waitFor": zeros}).Output, "40 50\n"+zeros)
		equal(t, "the screen", s.do("screen", r.SessionID).Output, "40 120\n40 50\n"+zeros[:50]+"\n"+zeros[50:])
		s.refused("process", args{"action": "resize", "sessionId": r.SessionID, "rows": 1001}, "1000")
	})
}

func TestVimIsDrivenByItsScreen(t *testing.T) {
	testenv.Need(t, "vim")
	onEachRoute(t, setup{files: map[string]string{"work/f.txt": "one\ntwo\n"}}, func(t *testing.T, s *server) {
		r := s.untilPrompt(`echo before; vim -u NONE -n f.txt; echo after`, args{"cols": 40, "rows": 5})
		equal(t, "opened", []any{r.Screen, r.Output}, []any{true, "one\ntwo\n~\n~\n\"f.txt\" 2 lines, 8 bytes"})
		id := r.SessionID
		r = s.do("send-keys", id, args{"keys": []string{"j", "A", " 猫", "Escape"}, "waitFor": "^two 猫$"})
		equal(t, "edited", []any{r.Screen, *r.Matched, r.Cursor.Row}, []any{true, true, 1})
		contains(t, r.Output, "one\ntwo 猫\n~\n~")
		equal(t, "saved", s.press(id, ":wq", "Enter").Status, "completed")

		equal(t, "the log", s.do("log", id).Output, "before\nafter\n")
		saved, err := os.ReadFile(filepath.Join(s.workdir, "f.txt"))
		check(t, err)
		equal(t, "the file", string(saved), "one\ntwo 猫\n")
	})
}

func TestOneHunkIsStagedAtOneCallAStep(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	s := start(t, setup{})
	s.exec(`git init -q && seq 30 > f && git add f && { echo first; seq 30; echo last; } > f`)
	r := s.untilPrompt(`git add -p`)
	contains(t, r.Tail, "+first\n", "(1/2) Stage this hunk")
	contains(t, s.press(r.SessionID, "n", "Enter").Output, "+last\n", "(2/2) Stage this hunk")
	equal(t, "status", s.press(r.SessionID, "y", "Enter").Status, "completed")
	equal(t, "staged", s.exec(`git show :f`).Output, numberLines(1, 30)+"last\n")
}

func TestDebuggerStepsAtOneCallAStep(t *testing.T) {
	t.Parallel()
	needsProbe(t)
	testenv.Need(t, "gdb")
	testenv.Need(t, "gcc")
	s := start(t, setup{files: map[string]string{"work/a.c": "#include <unistd.h>\nint main() {\n int n = 6;\n usleep(300000), n *= 7;\n return n;\n}\n"}})
	id := s.untilPrompt(`gcc -g a.c && gdb -q -nx a.out`).SessionID
	for _, step := range [][2]string{{"start", "int n = 6;"}, {"next", "n *= 7;"}, {"next", "return n;"}, {"print n", "= 42\n"}} {
		contains(t, s.press(id, step[0], "Enter").Output, step[1], "\n(gdb) ")
	}
}

func TestArrowKeyMenuAtOneCallAStep(t *testing.T) {
	t.Parallel()
	needsProbe(t)
	testenv.Need(t, "python3")
	testenv.Need(t, "node")
	s := start(t, setup{env: []string{systemPath}, files: map[string]string{
		"work/menu.py": `import curses
names = ["apples", "pears", "plums"]
def choose(screen, at=0):
    while True:
        for i, name in enumerate(names):
            screen.addstr(i, 0, name, curses.A_REVERSE if i == at else 0)
        if screen.getch() != curses.KEY_DOWN:
            return names[at]
        at += 1
print("chose", curses.wrapper(choose))`,
		// It redraws in place, hides the cursor and ends in a whole line, as Node's menu libraries do.
		"work/menu.js": `const names = ["apples", "pears", "plums"]; let at = 0
const draw = () => names.forEach((name, i) => console.log("\x1b[2K" + (i == at ? "> " : "  ") + name))
process.stdin.setRawMode(true).on("data", key => {
  if (key == "\r") { console.log("\x1b[?25hchose", names[at]); process.exit() }
  at++; process.stdout.write("\x1b[3A"); draw()
})
process.stdout.write("\x1b[?25l"); draw()`,
	}})
	r := s.untilPrompt(`python3 menu.py`)
	equal(t, "the menu", []any{r.Output, r.Highlighted}, []any{"apples\npears\nplums", []int{0}})
	equal(t, "highlighted", s.press(r.SessionID, "Down").Highlighted, []int{1})
	contains(t, s.press(r.SessionID, "Enter").Output, "chose pears\n")

	id := s.untilPrompt(`node menu.js`).SessionID
	equal(t, "the redrawn menu", s.press(id, "Down").Output, "  apples\n> pears\n  plums\n")
	contains(t, s.press(id, "Enter").Output, "chose pears\n")
}
