package ptyio

import "golang.org/x/sys/unix"

const (
	getModes, setModes = unix.TIOCGETA, unix.TIOCSETA
	maxLine            = 1000 // line mode holds 1,024 bytes
)

func discardInput(fd int) error { return unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, unix.TCIFLUSH) }

// macOS does not tell what another process is blocked on.
func (*Job) stance() (stance Stance, busy bool) { return Unknown, false }
