package term

import (
	"io"
	"reflect"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// A core is an x/vt emulator and the parts of it that it does not export.
// They are reached here and nowhere else. As x/vt comes, an emulator holds
// 5 MB, keeps 80 MB of scrollback for its second screen, and copies every cell
// to scroll one line. If a new version moves a field, every test fails.
type core struct {
	vt          *vt.Emulator
	screen      *vt.Screen       // the first screen; the second stays one cell large
	cursor      *vt.Cursor       // position and pen
	buffer      *uv.RenderBuffer // the screen's rows
	wrapPending *bool            // the last column is written, and the next character wraps
}

func newCore() core {
	e := vt.NewEmulator(1, 1)
	_ = e.InputPipe().(io.Closer).Close() // nobody reads its replies, so none may block
	(*field[*ansi.Parser](e, "parser")).SetDataSize(stringBufferSize)
	screen := *field[*vt.Screen](e, "scr")
	screen.SetScrollback(nil)
	return core{
		vt:          e,
		screen:      screen,
		cursor:      field[vt.Cursor](screen, "cur"),
		buffer:      *field[*uv.RenderBuffer](screen, "buf"),
		wrapPending: field[bool](e, "atPhantom"),
	}
}

// stringBufferSize replaces the parser's 4 MB buffer for strings, which it is never sent.
const stringBufferSize = 16

// field returns the address of a struct's unexported field, checking its type.
func field[T any](owner any, name string) *T {
	f := reflect.ValueOf(owner).Elem().FieldByName(name)
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Interface().(*T)
}

// send hands x/vt text or whole sequences.
func (c core) send(p []byte) {
	defer func() { _ = recover() }() // a fault in x/vt may spoil a screen, but not end the server
	_, _ = c.vt.Write(p)
}
