package ptyio

import (
	"bytes"
	"errors"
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

var errOvertaken = errors.New("an interrupt waits behind this input")

// A terminal types into a PTY. The pump closes master. Slave is held to see the
// modes and the unread input, and so that master reads on until the job is done.
type terminal struct {
	master, slave *os.File
	hasReader     func() bool

	overtaken func() bool
	openLine  int // bytes typed in line mode that the program cannot read yet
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
	polled := []unix.PollFd{{Events: unix.POLLIN}}
	err := t.control(func(fd int) error {
		polled[0].Fd = int32(fd)
		_, err := unix.Poll(polled, 0)
		return err
	})
	return polled[0].Revents&unix.POLLIN != 0 || errors.Is(err, unix.EINTR)
}

func (t *terminal) interrupts(data []byte) bool {
	modes, err := t.modes()
	return err == nil && modes.Lflag&unix.ISIG != 0 &&
		(bytes.IndexByte(data, modes.Cc[unix.VINTR]) >= 0 || bytes.IndexByte(data, modes.Cc[unix.VQUIT]) >= 0)
}

func (t *terminal) write(m message, overtaken func() bool) error {
	t.overtaken = overtaken
	err := t.typeText(m.data)
	if err == nil && m.eof {
		err = t.endInput()
	}
	if !errors.Is(err, errOvertaken) {
		return err
	}
	// An interrupt discards unread input anyway, and needs room to get in.
	t.openLine = 0
	return t.control(discardInput)
}

// stalled returns the reason, if any, to give up on input that is not being read.
func (t *terminal) stalled() error {
	if t.overtaken() {
		return errOvertaken
	}
	_, err := t.modes() // fails once closed
	return err
}

// typeText types data. Line mode silently cuts a line past maxLine, so a longer one
// goes in pieces, each pushed to the program by the end-of-file character.
func (t *terminal) typeText(data []byte) error {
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
		if !t.hasUnread() && (time.Now().After(deadline) || t.hasReader()) {
			return t.modes()
		}
		if err := t.stalled(); err != nil {
			return nil, err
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
	for {
		_ = t.master.SetWriteDeadline(time.Now().Add(rarestCheck))
		n, err := t.master.Write(data)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
		if err := t.stalled(); err != nil {
			return err
		}
		data = data[n:]
	}
}

func (*terminal) endIsFinal() bool { return false }

func (t *terminal) Close() error { return t.slave.Close() }

func lineMode(modes *unix.Termios) bool { return modes.Lflag&unix.ICANON != 0 }
