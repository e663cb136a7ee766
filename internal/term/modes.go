package term

import "slices"

// Mode numbers. All but modeInsert are private ones, set by ESC [ ? n h.
const (
	modeAppCursor  = 1
	modeInsert     = 4
	modeOrigin     = 6
	modeWrap       = 7
	modeShowCursor = 25
	modeAppKeypad  = 66
	modeSaveCursor = 1048
	modeAltScreen  = 1049
	modePaste      = 2004
)

const (
	asciiSet       = "\x1b(B"
	lineDrawingSet = "\x1b(0"
)

// mouseModes choose which mouse and focus events are reported, and how.
var mouseModes = []int{9, 1000, 1002, 1003, 1004, 1005, 1006, 1015}

func isAltScreen(mode int) bool { return mode == 47 || mode == 1047 || mode == modeAltScreen }

// movesScreen reports whether the emulator must hear of a mode.
func movesScreen(mode int) bool {
	return mode == modeOrigin || mode == modeWrap || mode == modeSaveCursor || isAltScreen(mode)
}

// Modes are the settings that decide how input is encoded and output is read.
type Modes struct{ AppCursor, AppKeypad, BracketedPaste, HiddenCursor, FullScreen bool }

// A modeSet holds the private modes that a terminal knows, and no others.
type modeSet map[int]bool

func defaultModes() modeSet {
	modes := modeSet{modeWrap: true, modeShowCursor: true}
	for _, mode := range slices.Concat(mouseModes, []int{modeAppCursor, modeOrigin, modeAppKeypad, modeAltScreen, modePaste}) {
		modes[mode] = false
	}
	return modes
}

func (m modeSet) set(mode int, on bool) {
	if isAltScreen(mode) {
		mode = modeAltScreen
	}
	if _, known := m[mode]; known {
		m[mode] = on
	}
}

// Restore undoes whatever a program may have left on a person's terminal,
// without clearing it or moving its cursor.
const Restore = "\x18\x1b[?2026l" + // an unfinished sequence, a held frame
	"\x1b[<99u\x1b7\x1b[?1049l" + // the alternate screen, with its keyboard protocol
	"\x1b7\x1b[?6;69l\x1b[r\x1b8" + // margins
	"\x1b[?9;1000;1002;1003;1004;1005;1006;1015;1016l" + // mouse and focus reports
	"\x1b[?1;2004;2031;2048l\x1b>\x1b[<99u\x1b[>4m" + // keys, paste, other reports
	"\x1b[?5l\x1b[4l\x1b[?7;25h\x1b[0 q" + // reverse video, insertion, wrapping, the cursor
	"\x1b[m\x1b(B\x0f\x1b]8;;\a" + // the pen, line drawing, a link
	"\x1b]104\a\x1b]110\a\x1b]111\a\x1b]112\a" // the palette
