package keeper

import (
	"os"
	"syscall"
	"unsafe"
)

const (
	adoptsOrphans = false
	receiveFlags  = 0
	setMask       = 3 // SIG_SETMASK
)

// Executable returns a path that starts a keeper, and the file that it must
// inherit. macOS cannot run a descriptor, so the file only holds its place.
func Executable() (string, *os.File, error) {
	path, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	file, err := os.Open(path)
	return path, file, err
}

func prepareProcess() error {
	var none uint32
	// Best effort: a client seldom starts its servers with signals blocked.
	_, _, _ = syscall.RawSyscall(syscall.SYS___PTHREAD_SIGMASK, setMask, uintptr(unsafe.Pointer(&none)), 0)
	return nil
}
