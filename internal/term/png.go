package term

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"sync"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/gomonobold"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/norm"
)

const (
	// maxCellWidth is in pixels, and easy to read. A cell is twice as tall.
	maxCellWidth = 10
	// maxPixels keeps even a picture of noise, in base64, under the 10 MiB
	// line at which clients hang up. Larger screens get smaller cells.
	maxPixels = 2_200_000
	// monoAdvance is the width of Go Mono's characters, in ems.
	monoAdvance = 0.6
)

var (
	foreground = color.RGBA{0xd8, 0xd8, 0xd8, 0xff}
	background = color.RGBA{0x16, 0x18, 0x1d, 0xff}
	// basicColors can all be read on background, which xterm's blue cannot.
	basicColors = [16]uint32{
		0x000000, 0xd9484f, 0x2fb673, 0xd7ba3d, 0x3b78d8, 0xbc5fc9, 0x25a9c4, 0xd8d8d8,
		0x70757f, 0xff6b70, 0x55e09a, 0xf5e663, 0x6ea8ff, 0xe08aec, 0x56d4ee, 0xffffff,
	}

	regularFont = sync.OnceValues(func() (*opentype.Font, error) { return opentype.Parse(gomono.TTF) })
	boldFont    = sync.OnceValues(func() (*opentype.Font, error) { return opentype.Parse(gomonobold.TTF) })
)

func paletteColor(index uint8) color.RGBA {
	if int(index) < len(basicColors) {
		rgb := basicColors[index]
		return color.RGBA{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb), 0xff}
	}
	return color.RGBAModel.Convert(ansi.IndexedColor(index)).(color.RGBA)
}

func resolve(c color.Color, unset color.RGBA) color.RGBA {
	switch c := c.(type) {
	case nil:
		return unset
	case ansi.BasicColor:
		return paletteColor(uint8(c))
	case ansi.IndexedColor:
		return paletteColor(uint8(c))
	}
	r, g, b, _ := c.RGBA()
	return color.RGBA{uint8(r >> 8), uint8(g >> 8), uint8(b >> 8), 0xff}
}

// blend mixes quarters of a with the rest of b.
func blend(a, b color.RGBA, quarters int) color.RGBA {
	mix := func(a, b uint8) uint8 { return uint8((int(a)*quarters + int(b)*(4-quarters)) / 4) }
	return color.RGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), 0xff}
}

// PNG draws the screen.
func (s Screen) PNG() ([]byte, error) {
	cols, rows := max(1, s.cols), max(1, len(s.lines))
	width := min(maxCellWidth, int(math.Sqrt(maxPixels/float64(2*cols*rows))))
	regular, err := newFace(regularFont, width)
	if err != nil {
		return nil, err
	}
	bold, err := newFace(boldFont, width)
	if err != nil {
		return nil, err
	}
	picture := image.NewRGBA(image.Rect(0, 0, cols*width, rows*2*width))
	for y, line := range s.lines {
		for x := range cols {
			cell := uv.EmptyCell
			if x < len(line) {
				cell = line[x]
			}
			if s.showCursor && y == s.Cursor.Row && x <= s.Cursor.Col && s.Cursor.Col < x+cell.Width {
				cell.Style.Attrs ^= uv.AttrReverse
			}
			face := regular
			if cell.Style.Attrs&uv.AttrBold != 0 {
				face = bold
			}
			box := image.Rect(x*width, y*2*width, (x+cell.Width)*width, (y+1)*2*width)
			newTile(picture.SubImage(box).(*image.RGBA), cell.Style).draw(cell, face)
		}
	}
	var out bytes.Buffer
	err = png.Encode(&out, picture)
	return out.Bytes(), err
}

func newFace(load func() (*opentype.Font, error), cellWidth int) (font.Face, error) {
	f, err := load()
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(f, &opentype.FaceOptions{Size: float64(cellWidth) / monoAdvance, DPI: 72})
}

// A tile is one cell's part of the picture.
type tile struct {
	img    *image.RGBA
	w, h   int
	fg, bg color.RGBA
}

func newTile(img *image.RGBA, style uv.Style) tile {
	t := tile{img, img.Rect.Dx(), img.Rect.Dy(), resolve(style.Fg, foreground), resolve(style.Bg, background)}
	if style.Attrs&uv.AttrReverse != 0 {
		t.fg, t.bg = t.bg, t.fg
	}
	if style.Attrs&uv.AttrFaint != 0 {
		t.fg = blend(t.fg, t.bg, 2)
	}
	if style.Attrs&uv.AttrConceal != 0 {
		t.fg = t.bg
	}
	return t
}

// fill paints a rectangle, measured from the tile's corner.
func (t tile) fill(c color.RGBA, x0, y0, x1, y1 int) {
	draw.Draw(t.img, image.Rect(x0, y0, x1, y1).Add(t.img.Rect.Min), image.NewUniform(c), image.Point{}, draw.Src)
}

func (t tile) draw(cell uv.Cell, face font.Face) {
	t.fill(t.bg, 0, 0, t.w, t.h)
	baseline := t.h * 3 / 4
	char, _ := utf8.DecodeRuneInString(norm.NFC.String(cell.Content))
	if char != ' ' && !t.shape(char) {
		t.glyph(char, face, baseline)
	}
	if cell.Style.Underline != uv.UnderlineNone {
		t.fill(t.fg, 0, baseline+2, t.w, baseline+3)
	}
	if cell.Style.Attrs&uv.AttrStrikethrough != 0 {
		t.fill(t.fg, 0, t.h/2, t.w, t.h/2+1)
	}
}

// lookAlikes stand in for marks that test runners and menus use and Go Mono lacks.
var lookAlikes = map[rune]rune{
	'✓': '√', '✔': '√', '✗': '×', '✘': '×', '✖': '×', '❯': '>', '➜': '→', '▶': '►', '▸': '►', '◀': '◄', '◉': '●', '◯': '○',
}

// glyph draws a character, or an empty box of its width if the font lacks it.
func (t tile) glyph(char rune, face font.Face, baseline int) {
	char = cmp.Or(lookAlikes[char], char)
	if _, ok := face.GlyphAdvance(char); !ok {
		t.fill(t.fg, 1, t.h/5, t.w-1, baseline+1)
		t.fill(t.bg, 2, t.h/5+1, t.w-2, baseline)
		return
	}
	corner := t.img.Rect.Min
	d := font.Drawer{Dst: t.img, Src: image.NewUniform(t.fg), Face: face, Dot: fixed.P(corner.X, corner.Y+baseline)}
	d.DrawString(string(char))
}
