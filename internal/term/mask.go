package term

import (
	"strings"

	uv "github.com/charmbracelet/ultraviolet"

	"exec-mcp/internal/secret"
)

// minFragment is the shortest piece of a secret that is hidden when the rest
// is off the screen. Shorter ones turn up by chance.
const minFragment = 8

// mask puts labels in the place of secrets. It ignores blanks and the ends of
// rows, so it finds a value however that was wrapped.
func mask(lines []uv.Line, secrets secret.Set) {
	if len(secrets) == 0 {
		return
	}
	text, places := squeeze(lines)
	for _, s := range secrets {
		value := strings.NewReplacer(" ", "", "\t", "").Replace(s.Value)
		hide := func(from, to int) {
			cover(lines, places[from:to], s.Label)
			text = text[:from] + strings.Repeat(" ", to-from) + text[to:]
		}
		for i := strings.Index(text, value); i >= 0 && value != ""; i = strings.Index(text, value) {
			hide(i, i+len(value))
		}
		for n := len(value) - 1; n >= minFragment; n-- {
			if strings.HasPrefix(text, value[len(value)-n:]) { // its start has scrolled away
				hide(0, n)
			}
			if strings.HasSuffix(text, value[:n]) { // its end is yet to come
				hide(len(text)-n, len(text))
			}
		}
	}
}

// squeeze returns the screen's text without blanks, and the cell of each byte.
func squeeze(lines []uv.Line) (string, []Cursor) {
	var text strings.Builder
	var places []Cursor
	for y, line := range lines {
		for x := range line {
			if content := line[x].Content; content != " " {
				text.WriteString(content)
				for range len(content) {
					places = append(places, Cursor{y, x})
				}
			}
		}
	}
	return text.String(), places
}

// cover blanks cells and writes label over those in the first row. The last of
// them takes whatever does not fit, so that the text always has the whole label.
func cover(lines []uv.Line, places []Cursor, label string) {
	first, end := places[0], 0
	for _, at := range places {
		cell := &lines[at.Row][at.Col]
		cell.Content, cell.Width = " ", 1
		if at.Row == first.Row {
			end = at.Col + 1
		}
	}
	cells := lines[first.Row][first.Col:end]
	for i, char := range strings.SplitN(label, "", len(cells)) {
		cells[i].Content, cells[i].Width = char, 1
	}
}
