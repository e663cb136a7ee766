package term

import "strings"

// Lines and blocks are drawn here, because a font's do not fill the cell and
// so do not join up.

// boxArms describes U+2500 to U+257F, five bytes each: the left, right, upper
// and lower arm, as none (0), light (1), heavy (2) or double (3). Dashes are
// drawn solid, and round corners square.
const boxArms = "" +
	"1100 2200 0011 0022 1100 2200 0011 0022 1100 2200 0011 0022 0101 0201 0102 0202 " +
	"1001 2001 1002 2002 0110 0210 0120 0220 1010 2010 1020 2020 0111 0211 0121 0112 " +
	"0122 0221 0212 0222 1011 2011 1021 1012 1022 2021 2012 2022 1101 2101 1201 2201 " +
	"1102 2102 1202 2202 1110 2110 1210 2210 1120 2120 1220 2220 1111 2111 1211 2211 " +
	"1121 1112 1122 2121 1221 2112 1212 2221 2212 2122 1222 2222 1100 2200 0011 0022 " +
	"3300 0033 0301 0103 0303 3001 1003 3003 0310 0130 0330 3010 1030 3030 0311 0133 " +
	"0333 3011 1033 3033 3301 1103 3303 3310 1130 3330 3311 1133 3333 0101 1001 1010 " +
	"0110 0000 0000 0000 1000 0010 0100 0001 2000 0020 0200 0002 1200 0012 2100 0021 "

// quadrants describes U+2596 to U+259F. From the lowest bit: upper left, upper
// right, lower left, lower right.
var quadrants = [...]rune{4, 8, 1, 13, 9, 7, 11, 2, 6, 14}

// shape draws char if it is a line, a block or braille, and reports whether it was.
func (t tile) shape(char rune) bool {
	w, h := t.w, t.h
	switch {
	case char >= '─' && char <= '╿' && !strings.ContainsRune("╱╲╳", char):
		t.box(boxArms[5*(char-'─'):][:4])
	case char == '▀':
		t.fill(t.fg, 0, 0, w, h/2)
	case char >= '▁' && char <= '█':
		t.fill(t.fg, 0, h*int('█'-char)/8, w, h)
	case char >= '▉' && char <= '▏':
		t.fill(t.fg, 0, 0, w*int('▐'-char)/8, h)
	case char == '▐':
		t.fill(t.fg, w/2, 0, w, h)
	case char >= '░' && char <= '▓':
		t.fill(blend(t.fg, t.bg, int(char-'▐')), 0, 0, w, h)
	case char == '▔':
		t.fill(t.fg, 0, 0, w, h/8)
	case char == '▕':
		t.fill(t.fg, w-w/8, 0, w, h)
	case char >= '▖' && char <= '▟':
		t.dots(quadrants[char-'▖'], "0011", "0101", 2, 0)
	case char >= '⠀' && char <= '⣿':
		t.dots(char-'⠀', "01201233", "00011101", 4, 1)
	default:
		return false
	}
	return true
}

// dots fills parts of a grid two wide. The digits give each bit's row and column.
func (t tile) dots(bits rune, rowOf, colOf string, rows, gap int) {
	for i := range len(rowOf) {
		if row, col := int(rowOf[i]-'0'), int(colOf[i]-'0'); bits>>i&1 != 0 {
			t.fill(t.fg, col*t.w/2+gap, row*t.h/rows+gap, (col+1)*t.w/2-gap, (row+1)*t.h/rows-gap)
		}
	}
}

// box draws arms from the centre. A double one is a heavy one with its middle
// taken out, which makes the corners meet.
func (t tile) box(arms string) {
	x, y := t.w/2, t.h/2
	for _, pass := range []struct {
		weights string
		reach   int // pixels on each side of the centre line
		hollow  bool
	}{{"23", 1, false}, {"3", 0, true}, {"1", 0, false}} {
		ink, r := t.fg, pass.reach
		if pass.hollow {
			ink = t.bg
		}
		for i, to := range [][4]int{{0, y - r, x + r + 1, y + r + 1}, {x - r, y - r, t.w, y + r + 1}, {x - r, 0, x + r + 1, y + r + 1}, {x - r, y - r, x + r + 1, t.h}} {
			if strings.IndexByte(pass.weights, arms[i]) >= 0 {
				t.fill(ink, to[0], to[1], to[2], to[3])
			}
		}
	}
}
