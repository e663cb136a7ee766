package term

import (
	"fmt"
	"slices"

	uv "github.com/charmbracelet/ultraviolet"
)

// Redraw returns sequences that give a real terminal this one's screen, cursor
// and input modes. Secrets are not hidden.
func (t *Terminal) Redraw() []byte {
	t.mu.Lock()
	defer t.unlock()
	out := t.current().paint()
	// Modes that are off go first: turning one mouse mode off ends them all.
	for _, on := range []bool{false, true} {
		for _, mode := range slices.Concat([]int{modeAppCursor, modeShowCursor, modePaste}, mouseModes) {
			if t.modes[mode] == on {
				out = appendMode(out, mode, on)
			}
		}
	}
	if t.modes[modeAppKeypad] {
		return append(out, "\x1b="...)
	}
	return append(out, "\x1b>"...)
}

func appendMode(out []byte, mode int, on bool) []byte {
	if on {
		return fmt.Appendf(out, "\x1b[?%dh", mode)
	}
	return fmt.Appendf(out, "\x1b[?%dl", mode)
}

// paint returns sequences that bring another terminal to the emulator's state.
func (e *emulator) paint() []byte {
	out := []byte("\x1b[r\x1b[?6l\x1b[4l\x1b(B\x0f")
	if e.main != nil {
		out = appendMode(e.main.paint(out), modeAltScreen, true)
	}
	shown := e.save()
	out = shown.paint(out)
	if region := e.screen.ScrollRegion(); region.Dy() < e.rows {
		out = fmt.Appendf(out, "\x1b[%d;%dr", region.Min.Y+1, region.Max.Y)
	}
	out = appendMode(appendMode(out, modeOrigin, e.origin), modeWrap, !e.noWrap)
	at := e.position()
	var last uv.Line
	if line := e.buffer.Lines[e.cursor.Y]; *e.wrapPending {
		// Only printing the row's last character brings back a pending wrap.
		if at.Col > 0 && line[at.Col].Width == 0 {
			at.Col--
		}
		last = line[at.Col:]
	}
	out = appendCells(fmt.Appendf(out, "\x1b[%d;%dH", at.Row+1, at.Col+1), last)
	if e.insert {
		out = append(out, "\x1b[4h"...)
	}
	if e.charsets[e.shift] == '0' {
		out = append(out, lineDrawingSet...)
	}
	return append(out, e.cursor.Pen.String()...)
}

func (p page) paint(out []byte) []byte {
	out = append(out, "\x1b[m\x1b[H\x1b[2J"...)
	for y, line := range p.lines {
		if len(line) > 0 {
			out = appendCells(fmt.Appendf(out, "\x1b[%dH", y+1), line)
		}
	}
	return fmt.Appendf(out, "\x1b[%d;%dH", p.cursor.Y+1, p.cursor.X+1)
}

// appendCells paints cells, starting and ending with the default pen.
func appendCells(out []byte, cells uv.Line) []byte {
	var pen uv.Style
	for _, cell := range cells {
		if cell.Width > 0 && cell.Style != pen {
			pen = cell.Style
			out = append(append(out, "\x1b[m"...), pen.String()...)
		}
		out = append(out, cell.Content...)
	}
	return append(out, "\x1b[m"...)
}
