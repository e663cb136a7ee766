package output

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	// echoLookahead is how many typed lines are tried on each line of output,
	// since some, such as a password, are never echoed as typed.
	echoLookahead = 4
	// minEcho is the shortest text taken for an echo in the middle of a word:
	// typing y must not hide the end of "ready".
	minEcho = 4
	// minRow is the shortest start of a typed line that is taken for a row of it,
	// wrapped by an editor, when it makes a line of its own.
	minRow = 16
)

// promptEnds are how line editors' prompts end, and answers seldom do.
var promptEnds = []string{"> ", "$ ", "# ", "% ", "❯ ", ") ", "]: ", "...: ", "... "}

// unechoed matches editing keys, and spaces, which editors add where a line wraps.
var unechoed = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(\[[0-9;]*|O)?.|[\x00-\x08\x0b\x0c\x0e-\x20\x7f]`)
})

// Typed is text that a terminal will echo.
type Typed struct {
	Text string
	// Earlier was typed just before and not yet entered. Any part of its echo may
	// be yet to come, or be drawn again.
	Earlier string
	// Ahead says that nothing was reading. The terminal then shows Text at once,
	// and a line editor that comes to read it shows it again.
	Ahead bool
}

// An echo is the typed lines that the terminal has yet to show.
type echo []echoLine

// An echoLine has no spaces, and is compared without regard to them.
type echoLine struct {
	text   []byte
	begun  bool // some or all of it may have been shown already
	repeat bool // a line editor's, which may never come
}

func newEcho(typed Typed) echo {
	var first, second echo
	newlines := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	earlier, offset := newlines.Replace(typed.Earlier), 0
	for line := range strings.Lines(earlier + newlines.Replace(typed.Text)) {
		text := []byte(unechoed().ReplaceAllString(strings.TrimSuffix(line, "\n"), ""))
		first = append(first, echoLine{text: text, begun: earlier != "" && offset <= len(earlier)})
		if offset += len(line); typed.Ahead && len(text) > 0 {
			second = append(second, echoLine{text: text, repeat: true})
		}
	}
	return append(first, second...)
}

// strip returns text without the echo, and what is left to expect after its complete lines.
func (e echo) strip(text []byte, cutStart bool) ([]byte, echo) {
	var kept []byte
	for ; len(e) > 0 && len(text) > 0; cutStart = false {
		line, rest, complete := bytes.Cut(text, newline)
		trimmed := bytes.TrimRight(line, " ")
		at, left, found := e.find(trimmed, complete, cutStart)
		if !found || at == len(trimmed) && at > 0 {
			at = len(line)
		}
		kept, text = append(kept, line[:at]...), rest
		if complete {
			if e = left; at > 0 || !found {
				kept = append(kept, '\n')
			}
		}
	}
	if kept == nil {
		return text, e
	}
	return append(kept, text...), e
}

// find returns where an echo starts in line, and what is left to expect after it.
func (e echo) find(line []byte, complete, cutStart bool) (at int, left echo, found bool) {
	if cutStart || e[0].begun {
		if i := e.resumed(bytes.ReplaceAll(line, []byte(" "), nil)); i >= 0 {
			return 0, e[i+1:], true
		}
	}
	// Python's editor ends each row of a long line with a backslash.
	row, marked := bytes.CutSuffix(line, []byte(`\`))
	for i, want := range e[:min(len(e), echoLookahead)] {
		if i > 0 && len(want.text) < minEcho {
			continue
		}
		if at, ok := want.ends(line); ok && complete {
			return at, e[i+1:], true
		}
		least := minEcho
		if complete && !marked {
			least = minRow
		} else if i == 0 {
			least = 1
		}
		if len(want.text) < least {
			continue
		}
		if at, rest, ok := want.begins(row); ok && len(row)-at >= least {
			return at, append(echo{{text: rest}}, e[i+1:]...), true
		}
	}
	return 0, e, false
}

// resumed returns the begun line of which piece is a part, or -1. An empty piece
// is an empty line's echo, or else the Enter that ends them all.
func (e echo) resumed(piece []byte) int {
	for i, want := range e {
		isLast := i+1 == len(e) || !e[i+1].begun
		if bytes.Contains(want.text, piece) && (len(piece) > 0 || isLast || i == 0 && len(want.text) == 0) {
			return i
		}
		if isLast {
			break
		}
	}
	return -1
}

// ends reports whether line ends with all of the echo, and where that starts.
func (l echoLine) ends(line []byte) (at int, ok bool) {
	at = len(line)
	for _, want := range slices.Backward(l.text) {
		for at--; at >= 0 && line[at] == ' '; {
			at--
		}
		if at < 0 || line[at] != want {
			return 0, false
		}
	}
	return at, l.canStart(line, at)
}

// begins reports whether line ends with the start of the echo, where, and the rest of it.
func (l echoLine) begins(line []byte) (at int, rest []byte, ok bool) {
	for at = max(0, len(line)-len(l.text)-bytes.Count(line, []byte(" "))); at < len(line); at++ {
		if line[at] == ' ' {
			continue
		}
		if rest, ok = cutSpaced(l.text, line[at:]); ok && l.canStart(line, at) {
			return at, rest, true
		}
	}
	return 0, nil, false
}

// cutSpaced is bytes.CutPrefix that passes over the spaces in prefix.
func cutSpaced(text, prefix []byte) (rest []byte, ok bool) {
	for _, b := range prefix {
		switch {
		case b == ' ':
		case len(text) > 0 && text[0] == b:
			text = text[1:]
		default:
			return nil, false
		}
	}
	return text, true
}

// canStart reports whether the echo may start at line[at].
func (l echoLine) canStart(line []byte, at int) bool {
	if !l.repeat {
		return !endsWord(line, at)
	}
	prompt := line[:min(at, len(bytes.TrimRight(line[:at], " "))+1)] // less the text's indentation
	return slices.ContainsFunc(promptEnds, func(end string) bool { return bytes.HasSuffix(prompt, []byte(end)) })
}

// endsWord reports whether line[at:] is only the last few letters of a word.
func endsWord(line []byte, at int) bool {
	before, _ := utf8.DecodeLastRune(line[:at])
	return at < len(line) && len(line)-at < minEcho && (unicode.IsLetter(before) || unicode.IsDigit(before))
}
