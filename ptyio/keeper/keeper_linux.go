package keeper

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// adoptsOrphans means that a keeper with no child has no descendant.
	adoptsOrphans = true
	receiveFlags  = unix.MSG_CMSG_CLOEXEC
)

// Executable returns a path that starts a keeper, and the file that it must
// inherit. Both hold after the binary is replaced on disk, and in a sandbox.
func Executable() (string, *os.File, error) {
	file, err := os.Open("/proc/self/exe")
	return "/proc/self/fd/3", file, err
}

func prepareProcess() error {
	_ = os.WriteFile("/proc/self/comm", []byte(Name), 0) // only for show
	unignoreReservedSignals()
	err := errors.Join(
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
		// A keeper that someone has stopped must still see the server go.
		unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGCONT), 0, 0, 0),
		unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil),
	)
	if os.Getenv(Marker) == Confined {
		// Keeps commands from the keeper's socket and executable.
		err = errors.Join(err, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
	}
	return err
}

// unignoreReservedSignals covers the C libraries' own, which os/signal leaves alone.
func unignoreReservedSignals() {
	const first, last, ignored, maskSize = 32, 34, 1, 8
	type sigaction [4]uint64 // the handler comes first; all zero is the default
	for sig := uintptr(first); sig <= last; sig++ {
		var action sigaction
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, sig, 0, uintptr(unsafe.Pointer(&action)), maskSize, 0, 0)
		if action[0] == ignored {
			_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, sig, uintptr(unsafe.Pointer(new(sigaction))), 0, maskSize, 0, 0)
		}
	}
}
