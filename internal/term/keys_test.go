package term

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"pgregory.net/rapid"
)

func TestEncodeKeys(t *testing.T) {
	for token, want := range map[string]string{
		"Enter": "\r", "BSpace": "\x7f", "BTab": "\x1b[Z", "S-Tab": "\x1b[Z", "Up": "\x1b[A", "ArrowUp": "\x1b[A",
		"NPage": "\x1b[6~", "F1": "\x1bOP", "F12": "\x1b[24~", "KP5": "5", "C-c": "\x03", "^C": "\x03", "Ctrl+C": "\x03",
		"C-Space": "\x00", "C--": "\x1f", "alt-x": "\x1bx", "M-X": "\x1bX", "M-é": "\x1bé", "C-M-a": "\x1b\x01", "S-a": "A",
		"C-Left": "\x1b[1;5D", "S-F5": "\x1b[15;2~", "M-Enter": "\x1b\r",
		":wq": ":wq", "c++": "c++", "^": "^", "^foo": "^foo", "git-log": "git-log", "C-": "C-", "F13": "F13",
	} {
		if got, err := EncodeKeys([]string{token}, Modes{}); string(got) != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", token, got, err, want)
		}
	}
	claimed := newRig(80, 24, "\x1b[?1;2004h\x1b=").Modes()
	if got, _ := EncodeKeys([]string{"Up", "End", "KP5", "KPEnter"}, claimed); string(got) != "\x1bOA\x1bOF\x1bOu\x1bOM" {
		t.Errorf("application modes: got %q", got)
	}
	for _, token := range []string{"C-Foo", "ctrl+é", "M-F13"} {
		if got, err := EncodeKeys([]string{"a", token}, Modes{}); got != nil || err == nil || !strings.Contains(err.Error(), token) {
			t.Errorf("%q: got %q, %v", token, got, err)
		}
	}
}

// An independent decoder must read back every key, with its modifiers.
func TestKeysDecode(t *testing.T) {
	codes := map[string]rune{
		"Up": uv.KeyUp, "Down": uv.KeyDown, "Left": uv.KeyLeft, "Right": uv.KeyRight, "Home": uv.KeyHome, "End": uv.KeyEnd,
		"PageUp": uv.KeyPgUp, "PageDown": uv.KeyPgDown, "Insert": uv.KeyInsert, "Delete": uv.KeyDelete,
		"F1": uv.KeyF1, "F2": uv.KeyF2, "F4": uv.KeyF4, "F5": uv.KeyF5, "F6": uv.KeyF6, "F7": uv.KeyF7,
		"F8": uv.KeyF8, "F9": uv.KeyF9, "F10": uv.KeyF10, "F11": uv.KeyF11, "F12": uv.KeyF12,
	}
	prefixes := map[string]uv.KeyMod{"C-": uv.ModCtrl, "Ctrl+": uv.ModCtrl, "M-": uv.ModAlt, "alt-": uv.ModAlt, "S-": uv.ModShift}
	rapid.Check(t, func(t *rapid.T) {
		token := rapid.SampledFrom(slices.Sorted(maps.Keys(codes))).Draw(t, "key")
		want := uv.KeyPressEvent{Code: codes[token]}
		for _, prefix := range rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(prefixes))), 0, 3).Draw(t, "modifiers") {
			token, want.Mod = prefix+token, want.Mod|prefixes[prefix]
		}
		if rapid.Bool().Draw(t, "upper") {
			token = strings.ToUpper(token)
		}
		sent, err := EncodeKeys([]string{token}, Modes{AppCursor: rapid.Bool().Draw(t, "application")})
		if n, got := new(uv.EventDecoder).Decode(sent); err != nil || n != len(sent) || got != want {
			t.Fatalf("%q sent %q, read as %v; %v", token, sent, got, err)
		}
	})
}

func TestPipeKeys(t *testing.T) {
	got, err := PipeKeys([]string{"a", "Space", "Tab", "Enter", "^C", "b", "C-d", "KP1"})
	want := []Step{{Data: []byte("a \t\n"), Interrupt: true}, {Data: []byte("b"), EOF: true}, {Data: []byte("1")}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, token := range []string{"Up", "Escape", "BSpace", "C-z", "M-x"} {
		if got, err := PipeKeys([]string{"a", token}); got != nil || err == nil || !strings.Contains(err.Error(), "pty") {
			t.Errorf("%q: got %+v, %v", token, got, err)
		}
	}
}

func TestDecodeHex(t *testing.T) {
	if got, err := DecodeHex([]string{"1b", "0x1B", "1b5b41", "1b 5b", "d"}); string(got) != "\x1b\x1b\x1b[A\x1b[\r" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, token := range []string{"zz", "1b5", "0x"} {
		if got, err := DecodeHex([]string{"41", token}); got != nil || err == nil {
			t.Errorf("%q: got %q, %v", token, got, err)
		}
	}
}

func TestPasteCannotEndItsBracket(t *testing.T) {
	const end = "\x1b[201~"
	if got := string(Paste("a\x1b[20"+end+"1~\nb", true)); got != "\x1b[200~a\nb"+end {
		t.Errorf("nested: got %q", got)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := joined(rapid.SampledFrom([]string{"\x1b", "[201~", "\x1b[20", "1~", end, "a"}), 0, 12).Draw(t, "text")
		if got := string(Paste(text, true)); strings.Index(got, end) != len(got)-len(end) {
			t.Fatalf("bracketed: got %q", got)
		}
		if got := string(Paste(text, false)); got != text {
			t.Fatalf("plain: got %q", got)
		}
	})
}
