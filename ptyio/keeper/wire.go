package keeper

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// An Order goes from the server to a keeper. One of its fields is set.
type Order struct {
	// OpenTerminal is answered with a terminal's master and slave. The keeper
	// opens it so that it has a name inside the keeper's sandbox.
	OpenTerminal bool
	// Start is answered with a PID or an error. Without a terminal it comes with
	// the output pipe's read and write ends, then the input's read end if any,
	// then a separate stderr if any.
	Start  *Command
	Signal syscall.Signal
	Stop   bool
	// LetGo says that the shell's exit was heard of, so its daemons may stay.
	LetGo bool
}

// A Command is a program to run.
type Command struct {
	Argv, Env []string
	Dir       string
	Grace     time.Duration // between SIGTERM and SIGKILL
}

// A Report goes from a keeper to the server: an empty one when it is ready, one
// in answer to OpenTerminal or Start, and one whenever its job changes.
type Report struct {
	Errno syscall.Errno // why the order failed
	PID   int

	Exited    bool
	Status    syscall.WaitStatus
	Survivors []string // outlived a Stop
	Done      bool     // the job's last report
	Reusable  bool     // with Done: the keeper will take another job
}

// maxFiles is the most descriptors that one message carries.
const maxFiles = 4

// A Conn carries messages and descriptors over a Unix socket. Gob, unlike JSON,
// keeps the bytes of paths and variables that are not UTF-8.
type Conn struct {
	socket  *socket
	decoder *gob.Decoder

	sending sync.Mutex
	encoder *gob.Encoder
}

// NewConn takes ownership of file.
func NewConn(file *os.File) *Conn {
	raw, _ := file.SyscallConn() // fails only for a nil file
	s := &socket{File: file, raw: raw}
	return &Conn{socket: s, decoder: gob.NewDecoder(s), encoder: gob.NewEncoder(s)}
}

// Send sends a message with copies of fds; the caller still closes its own.
func (c *Conn) Send(message any, fds ...int) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.socket.outgoing = fds
	return c.encoder.Encode(message)
}

// Receive reads the next message.
func (c *Conn) Receive(message any) error { return c.decoder.Decode(message) }

// TakeFiles returns the descriptors received so far, for the caller to close.
// Call it only for a message that has some: they may arrive with an earlier one.
func (c *Conn) TakeFiles() (fds []int) {
	fds, c.socket.incoming = c.socket.incoming, nil
	return fds
}

// SetDeadline bounds Send and Receive; the zero time lifts the bound.
func (c *Conn) SetDeadline(t time.Time) { _ = c.socket.SetDeadline(t) }

// Close makes the other side read the end of input.
func (c *Conn) Close() error { return c.socket.Close() }

type socket struct {
	*os.File
	raw                syscall.RawConn
	incoming, outgoing []int
}

func (s *socket) Write(p []byte) (sent int, err error) {
	if len(s.outgoing) > 0 {
		rights := syscall.UnixRights(s.outgoing...)
		s.outgoing = nil
		err = retry(s.raw.Write, func(fd int) (err error) {
			sent, err = syscall.SendmsgN(fd, p, rights, nil, 0)
			return err
		})
		if err != nil || sent == len(p) {
			return sent, err
		}
	}
	n, err := s.File.Write(p[sent:])
	return sent + n, err
}

func (s *socket) Read(p []byte) (int, error) {
	var n, controlSize int
	control := make([]byte, syscall.CmsgSpace(4*maxFiles))
	err := retry(s.raw.Read, func(fd int) (err error) {
		n, controlSize, _, _, err = syscall.Recvmsg(fd, p, control, receiveFlags)
		return err
	})
	if err != nil {
		return 0, err
	}
	messages, _ := syscall.ParseSocketControlMessage(control[:controlSize])
	for i := range messages {
		fds, _ := syscall.ParseUnixRights(&messages[i])
		for _, fd := range fds {
			syscall.CloseOnExec(fd)
		}
		s.incoming = append(s.incoming, fds...)
	}
	if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

// retry makes a system call through the runtime's poller.
func retry(poll func(func(uintptr) bool) error, call func(fd int) error) (err error) {
	if pollErr := poll(func(fd uintptr) bool {
		for err = call(int(fd)); errors.Is(err, syscall.EINTR); {
			err = call(int(fd))
		}
		return !errors.Is(err, syscall.EAGAIN)
	}); pollErr != nil {
		return pollErr
	}
	return err
}

// CloseAll closes raw descriptors.
func CloseAll(fds ...int) {
	for _, fd := range fds {
		_ = syscall.Close(fd)
	}
}
