package e2e

import (
	"os"
	"path/filepath"
	"syscall"
)

// A fifoGate holds commands until the test opens it. That takes no tool call,
// and the waiting neither spins nor looks like a prompt.
type fifoGate struct {
	wait string // the shell command that waits
	open func()
}

func (p *process) newGate() fifoGate {
	p.t.Helper()
	dir, err := os.MkdirTemp(p.home, "gate")
	check(p.t, err)
	path := filepath.Join(dir, "fifo")
	check(p.t, syscall.Mkfifo(path, 0o600))
	return fifoGate{wait: "true <" + path, open: func() {
		writer, err := os.OpenFile(path, os.O_RDWR, 0)
		check(p.t, err)
		p.t.Cleanup(func() { writer.Close() })
	}}
}
