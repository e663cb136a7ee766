package term

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"exec-mcp/internal/testenv"
)

const cursesMenu = `
import curses, locale
locale.setlocale(locale.LC_ALL, "")
def main(screen):
    chosen = 0
    while True:
        screen.erase()
        screen.box()
        for i, name in enumerate(["apples", "pears", "猫 food"]):
            screen.addstr(2 + i, 4, name, curses.A_REVERSE if i == chosen else 0)
        screen.addstr(6, 4, "item %d" % chosen)
        chosen += screen.getch() == curses.KEY_DOWN
curses.wrapper(main)
`

func scratch(t *testing.T) (dir string, env []string) {
	dir, err := os.MkdirTemp("/tmp", "term") // short enough for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "line %d\t%s\n", i+1, strings.Repeat("x", i%2)+strings.Repeat("猫", i*7%45))
	}
	for name, content := range map[string]string{"f.txt": text.String(), "menu.py": cursesMenu} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir, []string{"HOME=" + dir, "EXEC_MCP_RUNTIME_DIR=" + dir, "PATH=" + os.Getenv("PATH"), "TERM=xterm-256color", "LANG=C.UTF-8"}
}

// A live terminal has a real program on a real PTY.
type live struct {
	*Terminal
	pty *os.File
}

func start(t *testing.T, argv ...string) live {
	cmd := exec.Command(testenv.Need(t, argv[0]), argv[1:]...)
	cmd.Dir, cmd.Env = scratch(t)
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 60, Rows: 16})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), master.Close() })
	term := New(Options{Cols: 60, Rows: 16, Reply: func(p []byte) { _, _ = master.Write(p) }})
	go func() { _, _ = io.Copy(term, master) }()
	return live{term, master}
}

func (l live) press(t *testing.T, keys ...string) {
	data, err := EncodeKeys(keys, l.Modes())
	if err == nil {
		_, err = l.pty.Write(data)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// await repeats check until it has no complaint. tmux offers no event to wait on.
func await(t *testing.T, check func() string) {
	t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for complaint := check(); complaint != ""; complaint = check() {
		if time.Now().After(deadline) {
			t.Fatal(complaint)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (l live) shows(t *testing.T, text string, fullScreen bool) {
	t.Helper()
	await(t, func() string {
		if got := l.Screen().Text; !strings.Contains(got, text) || l.Modes().FullScreen != fullScreen {
			return fmt.Sprintf("want %q; have %+v and\n%s", text, l.Modes(), got)
		}
		return ""
	})
}

// startTmux runs argv in a private tmux server, and returns a way to command it.
func startTmux(t *testing.T, argv []string) func(...string) string {
	path := testenv.Need(t, "tmux")
	dir, env := scratch(t)
	tmux := func(args ...string) string {
		cmd := exec.Command(path, append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(dir, "socket")}, args...)...)
		cmd.Dir, cmd.Env = dir, env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("tmux %v: %v: %s", args, err, out)
		}
		return strings.TrimRight(string(out), "\n")
	}
	tmux(append([]string{"set", "-g", "status", "off", ";", "new", "-d", "-x", "60", "-y", "16"}, argv...)...)
	t.Cleanup(func() { tmux("kill-server") })
	return tmux
}

// drawnLines undoes capture-pane's habit of giving line drawing as letters.
var drawnLines = strings.NewReplacer("┌", "l", "┐", "k", "└", "m", "┘", "j", "─", "q", "│", "x")

func TestScreensMatchTmux(t *testing.T) {
	for _, c := range []struct {
		argv, keys  []string
		first, then string
	}{
		{[]string{"vim", "-u", "NONE", "-N", "-n", "f.txt"}, []string{"Down", "A", " edited", "Escape", ":vsplit", "Enter", "C-e", ":echo 6*7", "Enter"}, "line 5", "\n42"},
		{[]string{"less", "f.txt"}, []string{"Space", "Down", "Up", "/line 90", "Enter"}, "line 5", "line 92"},
		{[]string{"nano", "-I", "f.txt"}, []string{"Down", "Right", "typed"}, "line 5", "ltypedine 2"},
		{[]string{"python3", "menu.py"}, []string{"Down", "Down"}, "item 0", "item 2"},
		{[]string{"sh", "-c", `printf '%059d猫\n%058d猫猫\n' 1 2; read a; clear; echo "got $a"; read a`}, []string{"猫", "Enter"}, "2猫\n猫", "got 猫"},
	} {
		t.Run(c.argv[0], func(t *testing.T) {
			t.Parallel()
			ours, tmux := start(t, c.argv...), startTmux(t, c.argv)
			agree := func(text string) {
				t.Helper()
				await(t, func() string {
					s := ours.Screen()
					got := fmt.Sprintf("%d,%d\n%s", s.Cursor.Row, s.Cursor.Col, drawnLines.Replace(s.Text))
					want := drawnLines.Replace(tmux("display", "-p", "#{cursor_y},#{cursor_x}", ";", "capture-pane", "-p"))
					if got != want || !strings.Contains(s.Text, text) {
						return fmt.Sprintf("waiting for %q, we show\n%s\nand tmux\n%s", text, got, want)
					}
					return ""
				})
			}
			agree(c.first)
			ours.press(t, c.keys...)
			tmux(append([]string{"send-keys"}, c.keys...)...)
			agree(c.then)
			for _, size := range []pty.Winsize{{Cols: 47, Rows: 11}, {Cols: 80, Rows: 20}} {
				ours.Resize(int(size.Cols), int(size.Rows))
				if err := pty.Setsize(ours.pty, &size); err != nil {
					t.Fatal(err)
				}
				tmux("resize-window", "-x", strconv.Itoa(int(size.Cols)), "-y", strconv.Itoa(int(size.Rows)))
				agree("")
			}
		})
	}
}

func TestProgramReadsTheCursorAndAKey(t *testing.T) {
	l := start(t, "bash", "-c", `stty -echo; printf '\033[5;7H\033[6n'; read -rsd R p; printf '\033[?1;2004h'; echo "${p#*[}"; read -rsn3 k; printf %q "$k"; read`)
	l.shows(t, "      5;7", false)
	l.press(t, "Up")
	l.shows(t, `$'\EOA'`, false)
}

func TestShellGetsItsStreamBackAfterAKill(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("its bash has no bracketed paste, and its top is another program")
	}
	for command, shown := range map[string]string{"vim -u NONE -N -n f.txt": "line 5", "less f.txt": "line 5", "top": "PID"} {
		program := strings.Fields(command)[0]
		t.Run(program, func(t *testing.T) {
			testenv.Need(t, program)
			l, pidFile := start(t, "bash", "--norc"), filepath.Join(t.TempDir(), "pid")
			l.press(t, fmt.Sprintf(`sh -c 'echo $$ >"$0"; exec %s' %q`, command, pidFile), "Enter")
			l.shows(t, shown, true)
			text, err := os.ReadFile(pidFile)
			pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
			if err != nil || pid <= 1 {
				t.Fatalf("pid %q: %v", text, err)
			}
			if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			l.shows(t, "bash-", false)
		})
	}
}
