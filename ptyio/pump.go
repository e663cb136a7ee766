package ptyio

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
)

const (
	// readSize is a Linux pipe's capacity.
	readSize = 64 << 10
	// maxFlush is the largest that a program can make a pipe. Past that, a flush
	// is reading what some process printed after it began.
	maxFlush = 1 << 20
)

// buffers are borrowed only while there is something to read, so that an idle
// job holds none.
var buffers = sync.Pool{New: func() any { return new([readSize]byte) }}

// A pump copies a job's output. It closes the file when the last process that
// holds the other end has gone, which a daemon may put off beyond the job's end.
type pump struct {
	file *os.File
	raw  syscall.RawConn
	fd   int // valid until start

	mu sync.Mutex // held over a read that cannot block and its write, to keep them in order
	w  io.Writer
}

func newPump(file *os.File) *pump {
	p := &pump{file: file}
	p.raw, _ = file.SyscallConn() // fails only for a nil file
	_ = p.raw.Control(func(fd uintptr) { p.fd = int(fd) })
	return p
}

func (p *pump) start(w io.Writer) {
	p.redirect(w)
	go func() {
		defer p.file.Close()
		_ = p.raw.Read(func(fd uintptr) bool {
			for {
				if _, err := p.copyOnce(int(fd)); err != nil {
					return !errors.Is(err, syscall.EAGAIN)
				}
			}
		})
	}()
}

// flush copies what has been printed, without waiting for more.
func (p *pump) flush() {
	_ = p.raw.Control(func(fd uintptr) {
		for total := 0; total < maxFlush; {
			n, err := p.copyOnce(int(fd))
			if err != nil {
				return
			}
			total += n
		}
	})
}

// discardRest keeps reading, so that a daemon that prints gets no SIGPIPE.
func (p *pump) discardRest() { p.redirect(io.Discard) }

func (p *pump) redirect(w io.Writer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.w = w
}

func (p *pump) copyOnce(fd int) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	buffer := buffers.Get().(*[readSize]byte)
	defer buffers.Put(buffer)
	n, err := syscall.Read(fd, buffer[:])
	switch {
	case errors.Is(err, syscall.EINTR):
		return 0, nil
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	return p.w.Write(buffer[:n])
}
