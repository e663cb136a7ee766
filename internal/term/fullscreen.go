package term

import "bytes"

// maxUndrawn bounds the output held back while full-screen. A frame of 120 by
// 40 cells, each with two true colours, is smaller.
const maxUndrawn = 256 << 10

// A gate decides when a program is full-screen, and so what the stream misses.
//
// A program that is killed never says that it has left, and the shell after it
// would be shut out for good. So the gate holds what was printed since the
// program last drew, and opens with it once that proves to be ordinary output.
type gate struct {
	fullScreen bool
	undrawn    []byte // plain output since the program last placed the cursor
	lines      int    // the line feeds in undrawn
	relays     bool   // it has turned paste off, as tmux does for the shell within it
	released   []byte // what the stream is owed
}

// drew notes that a full-screen program is at work.
func (g *gate) drew() {
	g.fullScreen, g.undrawn, g.lines = true, g.undrawn[:0], 0
}

// leave notes that the program has said that it is done.
func (g *gate) leave() { *g = gate{} }

// abandon notes that the program is gone, and others have been printing.
func (g *gate) abandon() { *g = gate{released: g.undrawn, relays: g.relays} }

// print takes plain output while full-screen. More than a screenful of lines
// with no drawing among them is not a program's frame.
func (g *gate) print(text []byte, rows int) {
	const clearLine = "\r\x1b[K" // all the drawing that a pager does between pages
	for line := range bytes.Lines(text) {
		from := max(0, len(g.undrawn)-len(clearLine)+1)
		g.undrawn = append(g.undrawn, line...)
		if g.lines > rows {
			continue
		}
		if i := bytes.LastIndex(g.undrawn[from:], []byte(clearLine)); i >= 0 {
			g.undrawn, g.lines = append(g.undrawn[:0], g.undrawn[from+i+len(clearLine):]...), 0
		}
		if line[len(line)-1] == '\n' {
			g.lines++
		}
	}
	if g.lines > rows || len(g.undrawn) > maxUndrawn {
		g.abandon()
	}
}

// placed follows a move of the cursor to a given row. Going home with the cursor
// hidden and the cursor keys claimed is how top works on the main screen; clear
// does neither, and a spinner claims no keys.
func (g *gate) placed(home bool, modes modeSet) {
	if g.fullScreen || modes[modeAltScreen] || home && modes[modeAppCursor] && !modes[modeShowCursor] {
		g.drew()
	}
}

// switching follows a mode, before it takes effect.
func (g *gate) switching(mode int, on bool, modes modeSet) {
	onMain := g.fullScreen && !modes[modeAltScreen]
	switch {
	case isAltScreen(mode) && on:
		g.drew()
	case isAltScreen(mode), onMain && mode == modeAppCursor && !on:
		g.leave()
	case !g.fullScreen || mode != modePaste:
	case !on:
		g.relays = true
	case g.lines > 0 && (!g.relays || modes[modePaste]):
		// A shell's prompt, after its line about the job that was killed.
		modes[modeAltScreen], g.relays = false, false
		g.abandon()
	}
}
