package term

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"testing"
)

func encode(t *testing.T, s Screen) []byte {
	t.Helper()
	data, err := s.PNG()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func picture(t *testing.T, cols, rows int, output string) image.Image {
	t.Helper()
	img, err := png.Decode(bytes.NewReader(encode(t, newRig(cols, rows, output).Screen())))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func TestPictureColors(t *testing.T) {
	img := picture(t, 6, 1, "\x1b[41m \x1b[48;5;21m \x1b[48;2;1;2;3m \x1b[0;7m \x1b[m")
	cursor := foreground
	for col, want := range []color.RGBA{paletteColor(1), {0, 0, 255, 255}, {1, 2, 3, 255}, foreground, cursor, background} {
		if got := img.At(col*maxCellWidth, 0); got != want {
			t.Errorf("column %d: got %v, want %v", col, got, want)
		}
	}
}

func TestPictureLinesJoinUp(t *testing.T) {
	img := picture(t, 3, 3, "\x1b[?25l─┬─\r\n │\r\n █")
	for i := range 3 * maxCellWidth {
		if img.At(i, maxCellWidth) != foreground || img.At(maxCellWidth*3/2, maxCellWidth+i*5/3) != foreground {
			t.Fatalf("a gap at step %d", i)
		}
	}
}

func TestPictureTellsStylesApart(t *testing.T) {
	seen := map[string]string{}
	for _, output := range []string{"", "e", "e\u0301", "\x1b[1me", "\x1b[2me", "\x1b[4me", "\x1b[9me", "猫", "✓", "✗", "❯", "▶", "◀", "◉", "◯", "➜", "\u0e01", "╬", "⣿", "▚", "░"} {
		data := string(encode(t, newRig(3, 1, "\x1b[?25l"+output).Screen()))
		if other, ok := seen[data]; ok {
			t.Errorf("%q looks like %q", output, other)
		}
		seen[data] = output
	}
}

func TestLargestPictureIsBounded(t *testing.T) {
	data := encode(t, newRig(MaxSize, MaxSize, "a╬").Screen())
	size, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil || size.Width*size.Height > maxPixels || size.Width < MaxSize {
		t.Errorf("%d by %d, %v", size.Width, size.Height, err)
	}
}
