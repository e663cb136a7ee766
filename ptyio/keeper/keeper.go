// Package keeper is the small process that stands between the server and each
// command: this binary, run again. It leads the command's session and adopts its
// orphans, so all that the command starts stays below it. It ends them when told
// to, or when its socket closes because the server is gone, however it went.
//
// A keeper runs one job at a time, and takes another if that left nothing behind.
package keeper

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	// Marker, set in the environment to Free or Confined, makes this binary a keeper.
	Marker         = "EXEC_MCP_KEEPER"
	Free, Confined = "free", "confined"
	// Name is what ps shows.
	Name = "exec-mcp-keeper"
	// A keeper inherits its own executable as descriptor 3, then its socket.
	executableFD, socketFD = 3, 4
)

// Taking over here, not in main, skips the initialisation of the MCP libraries:
// 5 ms and 2 MB for each keeper. It also keeps serve on the main thread.
func init() {
	if os.Getenv(Marker) == "" {
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	syscall.Exit(0) // os.Exit lingers for a second under the race detector
}

type keeper struct {
	conn     *Conn
	null     int
	terminal []int // master and slave, once opened
	job      *job  // the latest, which may have ended
}

func serve() error {
	k := &keeper{conn: NewConn(os.NewFile(socketFD, "server"))}
	if err := k.prepare(); err != nil {
		return err
	}
	for err := k.conn.Send(Report{}); err == nil; {
		err = k.obey()
	}
	if k.job != nil {
		k.job.abandon()
	}
	return nil
}

// prepare puts the process in the state that commands should inherit.
func (k *keeper) prepare() (err error) {
	// A blocked goroutine holds its processor for a while, so one is too few.
	runtime.GOMAXPROCS(2)
	// Fails, harmlessly, unless a sandbox's process leads the session.
	_, _ = syscall.Setsid()
	// A handled signal cannot end or stop the keeper, and unlike an ignored one
	// is back at its default in a child.
	handled := make(chan os.Signal, 1)
	signal.Notify(handled, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM,
		syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGCONT)

	CloseAll(executableFD)
	if err := hideInherited(); err != nil {
		return err
	}
	if k.null, err = syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0); err != nil {
		return err
	}
	return prepareProcess()
}

// hideInherited keeps from commands any descriptor that the server's parent leaked.
func hideInherited() error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0) // ReadDir would stat them, which macOS can refuse
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// obey carries out the next order. An error means that the server is gone.
func (k *keeper) obey() error {
	var order Order
	switch err := k.conn.Receive(&order); {
	case err != nil:
		return err
	case order.OpenTerminal:
		if err := k.openTerminal(); err != nil {
			return k.conn.Send(failure(err))
		}
		return k.conn.Send(Report{}, k.terminal...)
	case order.Start != nil:
		return k.start(order.Start, k.conn.TakeFiles())
	case order.Stop:
		go k.job.stop()
	case order.LetGo:
		k.job.letGo = true
	default:
		k.job.signal(order.Signal)
	}
	return nil
}

func failure(err error) Report {
	report := Report{Errno: syscall.EIO}
	errors.As(err, &report.Errno)
	return report
}

// openTerminal makes a new terminal this session's own. As its leader outlives
// the shell, a job left in the background is spared the hang-up.
func (k *keeper) openTerminal() error {
	master, slave, err := pty.Open()
	if err != nil {
		return err
	}
	defer master.Close()
	defer slave.Close()
	for _, file := range []*os.File{master, slave} {
		// A plain copy, so that output does not wake this process's poller.
		fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return err
		}
		k.terminal = append(k.terminal, fd)
	}
	return unix.IoctlSetInt(k.terminal[1], unix.TIOCSCTTY, 0)
}

func (k *keeper) start(cmd *Command, fds []int) error {
	j := &job{conn: k.conn, grace: cmd.Grace, terminal: k.terminal != nil}
	attr := &syscall.ProcAttr{Dir: cmd.Dir, Env: cmd.Env, Sys: &syscall.SysProcAttr{Setpgid: true}}
	if j.terminal {
		slave := uintptr(k.terminal[1])
		j.output, attr.Files = k.terminal[0], []uintptr{slave, slave, slave}
		attr.Sys.Foreground, attr.Sys.Ctty = true, int(slave)
	} else {
		defer CloseAll(fds[1:]...)
		j.output, attr.Files = fds[0], []uintptr{uintptr(k.null), uintptr(fds[1]), uintptr(fds[1])}
		if len(fds) > 2 {
			attr.Files[syscall.Stdin] = uintptr(fds[2])
		}
		if len(fds) > 3 {
			attr.Files[syscall.Stderr] = uintptr(fds[3])
		}
	}

	var err error
	if j.shell, err = syscall.ForkExec(cmd.Argv[0], cmd.Argv, attr); err != nil {
		CloseAll(j.output)
		return k.conn.Send(failure(err))
	}
	j.changed, j.daemons = make(chan struct{}, 1), map[int]bool{}
	k.job = j
	err = k.conn.Send(Report{PID: j.shell})
	go j.supervise()
	return err
}
