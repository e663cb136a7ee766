package ptyio

import (
	"bytes"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// readerWait bounds the wait for a program to start reading, since one that
	// never blocks on its input cannot be seen doing so.
	readerWait = 5 * time.Second
	// No event tells that a terminal's input has been read, so it is polled.
	firstCheck, rarestCheck = 200 * time.Microsecond, 50 * time.Millisecond
)

// A terminal types into a PTY. The pump closes master. Slave is held to see the
// modes and the unread input, and so that master reads on until the job is done.
type terminal struct {
	master, slave *os.File
	hasReader     func() bool

	openLine int // bytes typed in line mode that the program cannot read yet
}

func (t *terminal) control(use func(fd int) error) (err error) {
	raw, _ := t.slave.SyscallConn() // fails only for a nil file
	if closedErr := raw.Control(func(fd uintptr) { err = use(int(fd)) }); closedErr != nil {
		return closedErr
	}
	return err
}

func (t *terminal) modes() (modes *unix.Termios, err error) {
	err = t.control(func(fd int) (err error) {
		modes, err = unix.IoctlGetTermios(fd, getModes)
		return err
	})
	return modes, err
}

// useUTF8 makes a backspace in line mode erase a whole character.
func (t *terminal) useUTF8() error {
	modes, err := t.modes()
	if err != nil {
		return err
	}
	modes.Iflag |= unix.IUTF8
	return t.control(func(fd int) error { return unix.IoctlSetTermios(fd, setModes, modes) })
}

func (t *terminal) resize(size Size) error {
	return t.control(func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)})
	})
}

// hasUnread reports whether a read would return at once. Unlike FIONREAD, poll
// counts bytes still on their way from the master.
func (t *terminal) hasUnread() bool {
	var ready int
	_ = t.control(func(fd int) (err error) {
		ready, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		return err
	})
	return ready != 0
}

// write types data. Line mode silently cuts a line past maxLine, so a longer one
// goes in pieces, each pushed to the program by the end-of-file character.
func (t *terminal) write(data []byte) error {
	for patience := readerWait; len(data) > 0; {
		room := maxLine - t.openLine
		n := len(data)
		if n > room {
			n = bytes.LastIndexAny(data[:room+1], "\r\n") + 1
		}
		var err error
		if n > 0 {
			err = t.typeBytes(data[:n])
		} else {
			n = room
			err = t.pushPiece(data[:n], patience)
			patience = 0
		}
		if err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}

func (t *terminal) pushPiece(piece []byte, patience time.Duration) error {
	if _, err := t.awaitReader(patience); err != nil {
		return err
	}
	if err := t.typeBytes(piece); err != nil {
		return err
	}
	modes, err := t.modes()
	if err != nil || t.openLine == 0 {
		return err
	}
	return t.typeBytes([]byte{modes.Cc[unix.VEOF]})
}

// endInput types the end-of-file character: twice after a partial line, where
// the first only delivers that line.
func (t *terminal) endInput() error {
	modes, err := t.awaitReader(readerWait)
	if err != nil {
		return err
	}
	keys := []byte{modes.Cc[unix.VEOF]}
	if t.openLine > 0 && lineMode(modes) {
		keys = append(keys, keys[0])
	}
	return t.typeBytes(keys)
}

// awaitReader waits until all input is read and the program asks for more. An
// end-of-file character typed sooner would read as NUL if it then turned raw.
func (t *terminal) awaitReader(patience time.Duration) (*unix.Termios, error) {
	deadline := time.Now().Add(patience)
	for pause := firstCheck; ; pause = min(2*pause, rarestCheck) {
		ready := !t.hasUnread() && (time.Now().After(deadline) || t.hasReader())
		if modes, err := t.modes(); ready || err != nil {
			return modes, err
		}
		time.Sleep(pause)
	}
}

// typeBytes writes data, and follows what it does to the open line.
func (t *terminal) typeBytes(data []byte) error {
	modes, err := t.modes()
	if err != nil {
		return err
	}
	for _, b := range data {
		switch b {
		case '\n', '\r', modes.Cc[unix.VEOF], modes.Cc[unix.VINTR], modes.Cc[unix.VKILL]:
			t.openLine = 0
		case modes.Cc[unix.VERASE]:
			t.openLine = max(t.openLine-1, 0)
		default:
			t.openLine++
		}
	}
	if !lineMode(modes) {
		t.openLine = 0
	}
	_, err = t.master.Write(data)
	return err
}

func (*terminal) endIsFinal() bool { return false }

// Close also ends a write that nothing is left to read.
func (t *terminal) Close() error {
	_ = t.master.SetWriteDeadline(time.Now())
	return t.slave.Close()
}

func lineMode(modes *unix.Termios) bool { return modes.Lflag&unix.ICANON != 0 }
