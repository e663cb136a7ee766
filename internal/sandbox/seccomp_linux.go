package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's seccomp_data. An argument's is that of its low half.
const (
	callNumber = 0
	callArch   = 4
	callArg0   = 16
	callArg1   = 24
)

type program = []unix.SockFilter

// seccompFile returns the filter, ready for bubblewrap to read.
func seccompFile() (*os.File, error) {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return nil, fmt.Errorf("it needs amd64 or arm64, not %s; set sandbox.mode to off", runtime.GOARCH)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(binary.Write(w, binary.NativeEndian, filter(arch)), w.Close()); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// filter closes the ways out that mounts and namespaces leave open.
func filter(arch uint32) program {
	const x32, socketType = 0x40000000, 0xf
	allow, kill := verdict(unix.SECCOMP_RET_ALLOW), verdict(unix.SECCOMP_RET_KILL_PROCESS)
	denied, absent, noFamily := fail(unix.EPERM), fail(unix.ENOSYS), fail(unix.EAFNOSUPPORT)
	// A new user namespace could detach the mounts that hold folders in place.
	noUserNamespace := slices.Concat(load(callArg0), ifSet(unix.CLONE_NEWUSER, denied), allow)
	return slices.Concat(
		load(callArch), ifIs(arch, slices.Concat(
			load(callNumber), ifSet(x32, absent),
			// A read-only mount does not stop connect, and a filter cannot read its path.
			ifIs(unix.SYS_SOCKET, slices.Concat(load(callArg0),
				ifIs(unix.AF_INET, allow), ifIs(unix.AF_INET6, allow), ifIs(unix.AF_NETLINK, allow), noFamily)),
			// Half of a datagram pair can be pointed at any other socket.
			ifIs(unix.SYS_SOCKETPAIR, slices.Concat(load(callArg1), mask(socketType),
				ifIs(unix.SOCK_STREAM, allow), ifIs(unix.SOCK_SEQPACKET, allow), noFamily)),
			ifIs(unix.SYS_IOCTL, slices.Concat(load(callArg1), // typing into the user's terminal
				ifIs(unix.TIOCSTI, denied), ifIs(unix.TIOCLINUX, denied), allow)),
			ifIs(unix.SYS_UNSHARE, noUserNamespace), ifIs(unix.SYS_CLONE, noUserNamespace),
			ifIs(unix.SYS_CLONE3, absent), ifIs(unix.SYS_IO_URING_SETUP, absent), // a filter cannot see into these
			ifIs(unix.SYS_KEYCTL, absent), ifIs(unix.SYS_ADD_KEY, absent), ifIs(unix.SYS_REQUEST_KEY, absent),
			allow)),
		kill) // 32-bit calls have other numbers
}

func load(offset uint32) program {
	return program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func mask(bits uint32) program      { return program{{Code: unix.BPF_ALU | unix.BPF_AND, K: bits}} }
func verdict(v uint32) program      { return program{{Code: unix.BPF_RET, K: v}} }
func fail(errno unix.Errno) program { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

func ifIs(value uint32, then program) program { return branch(unix.BPF_JEQ, value, then) }
func ifSet(bits uint32, then program) program { return branch(unix.BPF_JSET, bits, then) }

func branch(test uint16, k uint32, then program) program {
	return append(program{{Code: unix.BPF_JMP | test, K: k, Jf: uint8(len(then))}}, then...)
}
