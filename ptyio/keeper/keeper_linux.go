package keeper

import (
	"errors"
	"os"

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
