package term

import (
	"image/color"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
)

// A Cursor is a position, from 0.
type Cursor struct {
	Row int `json:"row"`
	Col int `json:"col"`
}

// A Screen is what a person would see at one moment.
type Screen struct {
	Text        string // rows trimmed on the right, without the blank ones at the end
	Cursor      Cursor
	Highlighted []int // rows with reverse video, or a background other than the usual one

	lines      []uv.Line // without the blanks that end them
	cols       int
	showCursor bool
}

// Screen returns the current screen, with secrets hidden.
func (t *Terminal) Screen() Screen {
	t.mu.Lock()
	p := t.current().save()
	s := Screen{Cursor: Cursor{p.cursor.Y, p.cursor.X}, lines: p.lines, cols: t.cols, showCursor: t.modes[modeShowCursor]}
	t.unlock()
	mask(s.lines, t.secrets)
	s.Text, s.Highlighted = s.text(), s.highlighted()
	return s
}

func (s Screen) text() string {
	rows := make([]string, len(s.lines))
	for y, line := range s.lines {
		var row strings.Builder
		for x := range line {
			row.WriteString(line[x].Content)
		}
		rows[y] = strings.TrimRight(row.String(), " ")
	}
	return strings.TrimRight(strings.Join(rows, "\n"), "\n")
}

func (s Screen) highlighted() []int {
	usual := s.usualBackground()
	var rows []int
	for y, line := range s.lines {
		if usual != nil && len(line) < s.cols || slices.ContainsFunc(line, func(c uv.Cell) bool {
			return c.Width > 0 && (c.Style.Attrs&uv.AttrReverse != 0 || c.Style.Bg != usual)
		}) {
			rows = append(rows, y)
		}
	}
	return rows
}

// usualBackground is the colour behind most of the screen; nil is the default.
func (s Screen) usualBackground() color.Color {
	cells := map[color.Color]int{}
	for _, line := range s.lines {
		for x := range line {
			if bg := line[x].Style.Bg; bg != nil {
				cells[bg] += line[x].Width
			}
		}
	}
	for bg, n := range cells {
		if 2*n > s.cols*len(s.lines) {
			return bg
		}
	}
	return nil
}
