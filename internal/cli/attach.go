package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	xterm "golang.org/x/term"

	"exec-mcp/internal/control"
	"exec-mcp/internal/install"
	"exec-mcp/internal/term"
)

// detachKey is Ctrl-], also as terminals send it once a program has turned on
// one of the extended keyboard protocols.
var detachKey = regexp.MustCompile("\x1d|\x1b\\[27;5;93~|\x1b\\[93;5(:1)?u")

const saveTitle, restoreTitle = "\x1b[22;0t", "\x1b[23;0t"

// attachCommand spells out what the person's own shell may not know: where this
// binary is, and a runtime folder that only the client was told of.
func attachCommand() string {
	program, _ := os.Executable()
	words := []string{cmp.Or(program, "exec-mcp"), "attach"}
	if dir := os.Getenv("EXEC_MCP_RUNTIME_DIR"); dir != "" {
		return "EXEC_MCP_RUNTIME_DIR=" + install.ShellLine(append([]string{dir}, words...))
	}
	return install.ShellLine(words)
}

func attach(ctx context.Context, in invocation) error {
	readOnly := in.flags.Bool("read-only", false, "")
	servers, operands, err := in.dial("the session's ID; `exec-mcp ps` lists them")
	if err != nil {
		return err
	}
	defer servers.Close()
	keyboard := int(os.Stdin.Fd())
	hasKeyboard := xterm.IsTerminal(keyboard)
	if !hasKeyboard && !*readOnly {
		return errors.New("attach needs a terminal to type in; --read-only only watches")
	}
	seat, err := servers.Attach(operands[0])
	if err != nil {
		return err
	}
	fmt.Printf("Attached to %s (%s). Ctrl-] detaches.\n", seat.Session.SessionID, seat.Session.Name)

	outcome, err := sit(ctx, seat, keyboard, hasKeyboard, *readOnly)
	if err != nil {
		return err
	}
	fmt.Println(outcome)
	if cols, rows, err := xterm.GetSize(keyboard); err == nil && seat.Size != nil && (cols < seat.Size.Cols || rows < seat.Size.Rows) {
		fmt.Printf("Its terminal is %d by %d; a window of that size shows it whole.\n", seat.Size.Cols, seat.Size.Rows)
	}
	return nil
}

// sit shows the session until it ends or the person leaves. However that happens,
// their terminal is left as it was found.
func sit(ctx context.Context, seat *control.Attachment, keyboard int, hasKeyboard, readOnly bool) (outcome string, err error) {
	display := &display{w: term.NewQueryFilter(os.Stdout), addReturns: hasKeyboard && seat.Size == nil}
	detached := make(chan struct{})
	if hasKeyboard {
		saved, err := xterm.MakeRaw(keyboard)
		if err != nil {
			return "", err
		}
		defer xterm.Restore(keyboard, saved) //nolint:errcheck // the terminal may have hung up
		// A redraw wipes the greeting, so the title tells the way out too.
		fmt.Print(saveTitle, ansi.SetWindowTitle(seat.Session.Name+" (Ctrl-] detaches)"))
		defer display.close(term.Restore + restoreTitle + "\r\n")
		go func() {
			defer close(detached)
			forwardKeys(typist(seat, display, readOnly))
		}()
	}

	type end struct {
		session control.Session
		err     error
	}
	ended := make(chan end, 1)
	go func() {
		session, err := seat.Show(display)
		ended <- end{session, err}
	}()
	select {
	case e := <-ended:
		return "The session has ended: " + e.session.Summary() + ".", e.err
	case <-detached:
	case <-ctx.Done():
	}
	return "Detached; the session goes on.", nil
}

// forwardKeys returns at the detach key, or when the keyboard is gone.
func forwardKeys(send func([]byte)) {
	buffer := make([]byte, 4096)
	for {
		n, err := os.Stdin.Read(buffer)
		if err != nil {
			return
		}
		if at := detachKey.FindIndex(buffer[:n]); at != nil {
			send(buffer[:at[0]])
			return
		}
		send(buffer[:n])
	}
}

// typist returns what to do with keys. A failure to send is ignored, since Show
// learns of its cause.
func typist(seat *control.Attachment, echo io.Writer, readOnly bool) func([]byte) {
	switch {
	case readOnly:
		return func([]byte) {}
	case seat.Size != nil:
		return func(keys []byte) { _ = seat.Type(keys) }
	}
	// A pipe has no terminal to edit and echo a line, so that is done here.
	const interrupt, endOfInput, backspace, rubout = 3, 4, 8, 127
	var line []byte
	return func(keys []byte) {
		for _, key := range keys {
			switch key {
			case '\r', '\n':
				fmt.Fprintln(echo)
				_, line = seat.Type(line, "Enter"), nil
			case interrupt:
				_, line = seat.Type(nil, "C-c"), nil
			case endOfInput:
				_, line = seat.Type(line, "C-d"), nil
			case backspace, rubout:
				if _, size := utf8.DecodeLastRune(line); size > 0 {
					fmt.Fprint(echo, strings.Repeat("\b \b", ansi.StringWidth(visible(line[len(line)-size:]))))
					line = line[:len(line)-size]
				}
			default:
				line = append(line, key)
				fmt.Fprint(echo, visible([]byte{key}))
			}
		}
	}
}

// visible writes a control character as ^X, so that an arrow key moves nothing.
func visible(char []byte) string {
	if char[0] < ' ' {
		return string([]byte{'^', char[0] + '@'})
	}
	return string(char)
}

// A display is the person's screen, which output and echo share.
type display struct {
	mu         sync.Mutex
	w          io.Writer
	addReturns bool // raw mode does not, and a pipe's output has none
}

func (d *display) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	shown := p
	if d.addReturns {
		shown = bytes.ReplaceAll(p, []byte("\n"), []byte("\r\n"))
	}
	_, err := d.w.Write(shown)
	return len(p), err
}

// close writes its last words, after which nothing can undo them.
func (d *display) close(last string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.w = io.Discard
	fmt.Print(last)
}
