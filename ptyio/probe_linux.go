package ptyio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"exec-mcp/ptyio/proctree"
)

const (
	getModes, setModes = unix.TCGETS, unix.TCSETS
	maxLine            = 4000 // line mode holds 4,096 bytes

	// maxWatched bounds the look at a server with many connections. Input is
	// opened early, so it is among the first.
	maxWatched = 64
	devTTY     = 5 << 8 // device 5, 0
)

func discardInput(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }

// stance asks the kernel what each thread of the job is blocked on.
func (j *Job) stance() (stance Stance, busy bool) {
	members := proctree.Below(j.keeperPID)
	if !j.exited.Load() && !slices.ContainsFunc(members, func(p proctree.Process) bool { return p.PID == j.PID }) {
		return Ignoring, false // the shell's exit is on its way, and comes before a prompt of what it left
	}
	for _, p := range members {
		busy = busy || p.Running
		if j.terminal != nil && (p.Session != j.keeperPID || p.Group != p.Foreground) {
			continue // it may not read this terminal
		}
		for _, thread := range proctree.ThreadDirs(p.PID) {
			stance = max(stance, j.threadStance(p, thread))
		}
	}
	return stance, busy
}

func (j *Job) threadStance(p proctree.Process, thread string) Stance {
	text, err := os.ReadFile(thread + "/syscall")
	if errors.Is(err, fs.ErrPermission) { // a setuid program, such as sudo
		return Unknown
	}
	var number, first, second uint64
	if _, err := fmt.Sscanf(string(text), "%d %v %v", &number, &first, &second); err != nil || p.Stopped {
		return Ignoring // it is running, or gone
	}

	stance, fds := Watching, []int(nil)
	switch modernCall(number) {
	case unix.SYS_READ, unix.SYS_READV, unix.SYS_SPLICE:
		if fds = []int{int(first)}; p.Threads == 1 {
			stance = Reading
		}
	case unix.SYS_PSELECT6:
		fds = selected(p.PID, int(first), uintptr(second))
	case unix.SYS_PPOLL:
		fds = polled(p.PID, uintptr(first), int(second))
	case unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2:
		fds = epolled(thread, int(first))
	}
	if slices.ContainsFunc(fds, func(fd int) bool { return j.isInput(thread, fd) }) {
		return stance
	}
	return Ignoring
}

// modernCall maps the calls that only amd64 has to their like on every system.
func modernCall(number uint64) uint64 {
	if runtime.GOARCH == "amd64" {
		switch number {
		case 7: // poll
			return unix.SYS_PPOLL
		case 23: // select
			return unix.SYS_PSELECT6
		case 232: // epoll_wait
			return unix.SYS_EPOLL_PWAIT
		}
	}
	return number
}

func (j *Job) isInput(thread string, fd int) bool {
	info, err := os.Stat(thread + "/fd/" + strconv.Itoa(fd))
	if err != nil {
		return false
	}
	return os.SameFile(info, j.stdin) || j.terminal != nil && info.Sys().(*syscall.Stat_t).Rdev == devTTY
}

// selected returns the descriptors in a select call's read set.
func selected(pid, count int, set uintptr) (fds []int) {
	count = min(count, maxWatched)
	bits := peek(pid, set, (count+7)/8)
	for fd := range min(count, 8*len(bits)) {
		if bits[fd/8]&(1<<(fd%8)) != 0 {
			fds = append(fds, fd)
		}
	}
	return fds
}

// polled returns the descriptors that a poll call waits to read.
func polled(pid int, array uintptr, count int) (fds []int) {
	const entrySize = 8 // struct pollfd
	for entry := range slices.Chunk(peek(pid, array, min(count, maxWatched)*entrySize), entrySize) {
		if binary.NativeEndian.Uint16(entry[4:])&unix.POLLIN != 0 {
			fds = append(fds, int(int32(binary.NativeEndian.Uint32(entry))))
		}
	}
	return fds
}

// epolled returns the descriptors that an epoll instance waits to read.
func epolled(thread string, epoll int) (fds []int) {
	info, _ := os.ReadFile(thread + "/fdinfo/" + strconv.Itoa(epoll))
	for line := range strings.Lines(string(info)) {
		var fd, events int
		if _, err := fmt.Sscanf(line, "tfd: %d events: %x", &fd, &events); err == nil && fd < maxWatched && events&unix.EPOLLIN != 0 {
			fds = append(fds, fd)
		}
	}
	return fds
}

// peek reads another process's memory: all of size, or nothing.
func peek(pid int, address uintptr, size int) []byte {
	if size <= 0 {
		return nil
	}
	data := make([]byte, size)
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(size)
	if n, _ := unix.ProcessVMReadv(pid, []unix.Iovec{local}, []unix.RemoteIovec{{Base: address, Len: size}}, 0); n != size {
		return nil
	}
	return data
}
