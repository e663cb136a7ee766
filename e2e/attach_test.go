package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	xterm "golang.org/x/term"

	"exec-mcp/internal/term"
)

const detach = "\x1d"

// A seat is a person's terminal, with attach running in it.
type seat struct {
	t        *testing.T
	cmd      *exec.Cmd
	pty, tty *os.File
	before   *xterm.State
	display  *term.Terminal
	exited   chan error
}

// sitAt starts attach. Nothing reads its terminal until watch.
func (s *server) sitAt(id string, flags ...string) *seat {
	t := s.t
	p := &seat{t: t, cmd: s.command(append([]string{"attach", id}, flags...)...), exited: make(chan error, 1)}
	var err error
	p.pty, p.tty, err = pty.Open()
	check(t, err)
	check(t, pty.Setsize(p.pty, &pty.Winsize{Cols: 120, Rows: 40}))
	p.before = p.state()
	p.display = term.New(term.Options{Cols: 120, Rows: 40, Reply: func(reply []byte) { _, _ = p.pty.Write(reply) }})
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = p.tty, p.tty, p.tty
	check(t, p.cmd.Start())
	go func() { p.exited <- p.cmd.Wait() }()
	t.Cleanup(func() { _, _, _ = p.cmd.Process.Kill(), p.tty.Close(), p.pty.Close() })
	eventually(t, "attach has the keyboard", func() bool { return *p.state() != *p.before })
	return p
}

func (p *seat) state() *xterm.State {
	state, err := xterm.GetState(int(p.tty.Fd()))
	check(p.t, err)
	return state
}

func (p *seat) watch() *seat {
	go io.Copy(p.display, p.pty) //nolint:errcheck // it ends when the terminal is closed
	return p
}

func (p *seat) types(keys string) {
	_, err := p.pty.WriteString(keys)
	check(p.t, err)
}

func (p *seat) sees(text string) {
	p.t.Helper()
	defer func() {
		if p.t.Failed() {
			p.t.Log("the person sees:\n" + p.display.Screen().Text)
		}
	}()
	eventually(p.t, fmt.Sprintf("the person sees %q", text), func() bool { return strings.Contains(p.display.Screen().Text, text) })
}

// leaves waits for attach to end, and checks that the terminal is as it was.
func (p *seat) leaves(saying string) {
	p.t.Helper()
	_ = receive(p.t, p.exited, "attach to end")
	p.sees(saying)
	equal(p.t, "line discipline restored", *p.state() == *p.before, true)
	equal(p.t, "modes", p.display.Modes(), term.Modes{})
}

func TestPasswordTypedThroughAttachNeverReachesTheModel(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	r := s.untilPrompt(`read -rsp 'Password: ' p </dev/tty; echo ${#p}`)
	equal(t, "secretPrompt", r.SecretPrompt, true)
	person := s.sitAt(r.SessionID).watch()
	person.sees("Password:")

	person.types("hunt")
	amid := s.do("poll", r.SessionID, args{"timeout": noticeMs})
	equal(t, "the wait outlasts the keystrokes", amid.IdleMs >= noticeMs, true)
	person.types("er2\r")
	equal(t, "output", amid.Output+s.finish(r.SessionID).Output, "Password: 7\n")
	person.leaves("The session has ended: completed")
	equal(t, "screen", s.do("screen", r.SessionID).Output, "Password: 7")
}

func TestAttachRedrawsAndRestoresTheTerminalOnEveryExit(t *testing.T) {
	t.Parallel()
	signal := func(sig syscall.Signal) func(*server, *seat, string) {
		return func(s *server, p *seat, _ string) { check(s.t, p.cmd.Process.Signal(sig)) }
	}
	for name, c := range map[string]struct {
		end    func(s *server, p *seat, id string)
		saying string
	}{
		"Ctrl-]":      {func(_ *server, p *seat, _ string) { p.types(detach) }, "Detached"},
		"SIGTERM":     {signal(syscall.SIGTERM), "Detached"},
		"SIGHUP":      {signal(syscall.SIGHUP), "Detached"},
		"Ctrl-C":      {func(_ *server, p *seat, _ string) { p.types("\x03") }, "ended: failed, SIGINT"},
		"kill":        {func(s *server, _ *seat, id string) { s.do("kill", id) }, "ended: killed"},
		"server dies": {func(s *server, _ *seat, _ string) { check(s.t, s.cmd.Process.Kill()) }, "the server has gone"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, setup{})
			id := s.untilPrompt(`printf '\033[?1049;1;2004h\033[3;5H\033[7mdrawn\033[m '; cat`).SessionID
			person := s.sitAt(id).watch()
			person.sees("drawn")
			person.types("keys")
			person.sees("\n\n    drawn keys")
			got, want := person.display.Screen(), s.do("screen", id)
			equal(t, "screen", []any{got.Text, got.Cursor.Col, got.Highlighted}, []any{want.Output, want.Cursor.Col, want.Highlighted})
			equal(t, "modes", person.display.Modes(), term.Modes{AppCursor: true, BracketedPaste: true, FullScreen: true})
			c.end(s, person, id)
			person.leaves(c.saying)
		})
	}
}

func TestReadOnlyViewerNeitherTypesNorAnswersQueries(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	id := s.untilPrompt(`stty -echo; read -p '> ' a; printf '\033[6n'; read -rd R; echo "got $a"; read b; echo "then $b."`).SessionID
	viewer, typist := s.sitAt(id, "--read-only").watch(), s.sitAt(id).watch()
	viewer.types("viewer\r")
	typist.sees(">")
	typist.types("typist\r")
	viewer.sees("got typist")
	viewer.types("\x03" + detach)
	viewer.leaves("Detached")
	typist.types("more\r")
	equal(t, "output", s.finish(id).Output, "> got typist\nthen more.\n")

	shown, code := s.run("attach", "--read-only", s.background(`echo piped`))
	contains(t, shown, "piped\n", "completed")
	equal(t, "exit code without a terminal", code, 0)
}

func TestAttachEditsLinesForAPipe(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	id := s.exec(`echo one; echo two; sed 's/^/got /'`, args{"waitFor": `two\n`}).SessionID
	person := s.sitAt(id).watch()
	person.sees("\none\ntwo")
	person.types("ab猫\x7f\x1b[A\x7f\x7f\x7fc\r")
	person.sees("\nabc")
	person.types("\x04")
	person.leaves("\nabc\ngot abc\n")
	equal(t, "output", s.finish(id).Output, "got abc\n")
}

func TestStalledViewerSlowsNothingAndCatchesUp(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	id := s.untilPrompt(`read; yes 0123456789012345678901234567890123456789 | head -n 50000; read -p 'the end'`).SessionID
	person := s.sitAt(id)
	equal(t, "matched", *s.do("submit", id, args{"waitFor": "the end"}).Matched, true)
	person.watch().sees("789\nthe end")
}

func TestAttachSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	for want, arguments := range map[string][]string{
		"missing the session's ID": {"attach"},
		"exec-mcp ps":              {"attach", "--read-only", "00000000"},
		"needs a terminal":         {"attach", s.background("cat")},
	} {
		said, code := s.run(arguments...)
		contains(t, said, want)
		equal(t, "it fails", code != 0, true)
	}
}

func TestPsListsSessionsAsATableAndAsJSON(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	s.exec("true")
	for want, arguments := range map[string][]string{"No sessions, in 1 server.\n": {"ps"}, "[]\n": {"ps", "--json"}} {
		said, _ := s.run(arguments...)
		equal(t, "with no session", said, want)
	}
	rows := map[string]string{
		s.untilPrompt(`read -sp 'PIN: '`, args{"title": "log in"}).SessionID: `wants a password .* log in`,
		s.as("other").background(`sleep 99`):                                 `running .* sleep 99`,
		s.finish(s.background(`exit 3`)).SessionID:                           `failed, exit 3 .* exit 3`,
	}
	table, _ := s.run("ps")
	listing, _ := s.run("ps", "--json")
	var listed []fields
	check(t, json.Unmarshal([]byte(listing), &listed))
	equal(t, "sessions", len(listed), len(rows))
	for _, session := range listed {
		if row := session.SessionID + " +" + rows[session.SessionID] + "\n"; session.PID == 0 || !regexp.MustCompile(row).MatchString(table) {
			t.Errorf("want a pid and the row %q in\n%s%s", row, table, listing)
		}
	}
}
