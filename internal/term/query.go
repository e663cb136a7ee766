package term

import (
	"bytes"
	"fmt"
	"image/color"
	"io"
	"strconv"
	"strings"
)

// An answer words the reply to a query. The terminal is locked.
type answer func(*Terminal) string

func always(reply string) answer { return func(*Terminal) string { return reply } }

// query returns the answer to a sequence, or nil if it asks nothing that we answer.
func query(seq []byte, c csi) answer {
	if seq[1] == ']' {
		return colorQuery(string(seq[2:]))
	}
	switch n := c.param(0, 0); {
	case c.name == "c" && n == 0:
		return always("\x1b[?62;22c") // a VT220 with colour
	case c.name == ">c" && n == 0:
		return always("\x1b[>1;10;0c")
	case c.name == ">q" && n == 0:
		return always("\x1bP>|exec-mcp\x1b\\")
	case c.name == "n" && n == 5:
		return always("\x1b[0n")
	case (c.name == "n" || c.name == "?n") && n == 6:
		return func(t *Terminal) string {
			at := t.current().position()
			return fmt.Sprintf("\x1b[%s%d;%dR", strings.TrimSuffix(c.name, "n"), at.Row+1, at.Col+1)
		}
	case c.name == "t" && n == 18:
		return func(t *Terminal) string { return fmt.Sprintf("\x1b[8;%d;%dt", t.rows, t.cols) }
	case c.name == "?$p":
		return func(t *Terminal) string {
			on, known := t.modes[n]
			return fmt.Sprintf("\x1b[?%d;%d$y", n, modeReport(on, known))
		}
	case c.name == "$p":
		return func(t *Terminal) string {
			return fmt.Sprintf("\x1b[%d;%d$y", n, modeReport(t.emu != nil && t.emu.insert, n == modeInsert))
		}
	}
	return nil
}

func modeReport(on, known bool) int {
	switch {
	case !known:
		return 0
	case on:
		return 1
	}
	return 2
}

// colorQuery answers "11;?" and the like, with the terminator that it came with.
func colorQuery(body string) answer {
	which, end, asks := strings.Cut(body, ";?")
	if !asks || end != "\a" && end != "\x1b\\" {
		return nil
	}
	var c color.RGBA
	switch which {
	case "10", "12":
		c = foreground
	case "11":
		c = background
	default:
		digits, indexed := strings.CutPrefix(which, "4;")
		index, err := strconv.ParseUint(digits, 10, 8)
		if !indexed || err != nil {
			return nil
		}
		c = paletteColor(uint8(index))
	}
	r, g, b, _ := c.RGBA()
	return always(fmt.Sprintf("\x1b]%s;rgb:%04x/%04x/%04x%s", which, r, g, b, end))
}

// NewQueryFilter passes a program's output on to w without the queries that a
// Terminal answers, so that a real terminal does not answer them again.
func NewQueryFilter(w io.Writer) io.Writer { return &queryFilter{w: w} }

type queryFilter struct {
	w       io.Writer
	scanner scanner
	kept    bytes.Buffer
}

func (f *queryFilter) Write(p []byte) (int, error) {
	f.scanner.scan(p, func(kind tokenKind, token []byte, _ int) {
		if kind != sequence || query(token, parseCSI(token)) == nil {
			f.kept.Write(token)
		}
	})
	if _, err := f.kept.WriteTo(f.w); err != nil {
		return 0, err
	}
	return len(p), nil
}
