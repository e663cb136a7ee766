package e2e

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// nobody is the ordinary user that tests become when they run as root.
const nobody = 65534

// A setup says how to start a server. The zero value is a default one.
type setup struct {
	config   string            // JSON5
	args     []string          // flags
	env      []string          // beside the six variables that SDKs pass
	files    map[string]string // to write under HOME first
	argv     []string          // in place of the binary: a copy of it, or a wrapper
	ordinary bool              // not as root

	client   connector // default mcpGo
	protocol string    // default 2025-11-25
	answer   answerer  // lets the client ask its user
	viaNode  bool      // config and args are a node's, to which this server sends all commands
}

// A process is a running server, with a scratch HOME and runtime folder.
type process struct {
	t       *testing.T
	setup   setup
	home    string
	workdir string
	env     []string

	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.ReadCloser
	stderr lockedBuffer
	exited chan struct{}
}

// launch starts a server, and stops it when the test ends.
func launch(t *testing.T, s setup) *process {
	t.Helper()
	p := prepare(t, s)
	args := s.args
	if s.config != "" {
		args = append(args[:len(args):len(args)], "--config", p.write("config.json5", s.config))
	}
	if s.viaNode {
		node := asJSON(t, append([]string{binary}, args...))
		args = []string{"--config", p.write("front.json5", `{tools: {exec: {node: "far"}}, nodes: {far: {command: `+node+`}}}`)}
	}
	p.cmd = p.command(args...)
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, time.Second
	stdout, childStdout, err := os.Pipe()
	check(t, err)
	defer childStdout.Close()
	p.stdout, p.cmd.Stdout = stdout, childStdout
	p.stdin, err = p.cmd.StdinPipe()
	check(t, err)
	check(t, p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // tests read ProcessState
	}()
	t.Cleanup(p.stop)
	return p
}

// prepare makes a server's folders and environment without starting it.
func prepare(t *testing.T, s setup) *process {
	t.Helper()
	// Not t.TempDir: a socket's path must be short, and another user must get in.
	home, err := os.MkdirTemp("/tmp", "e2e")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(home) }) //nolint:errcheck // a job in its grace may still write
	home, err = filepath.EvalSymlinks(home)
	check(t, err)
	p := &process{t: t, setup: s, home: home, workdir: filepath.Join(home, "work"), exited: make(chan struct{})}
	p.env = append([]string{
		"HOME=" + home, "LOGNAME=tester", "USER=tester", "PATH=" + os.Getenv("PATH"), "SHELL=/bin/bash", "TERM=xterm",
		"EXEC_MCP_RUNTIME_DIR=" + filepath.Join(home, "run"), "GORACE=atexit_sleep_ms=0",
	}, s.env...)
	check(t, os.Mkdir(p.workdir, 0o755))
	for name, content := range s.files {
		p.write(name, content)
	}
	if p.dropsRoot() {
		check(t, filepath.WalkDir(home, func(path string, _ os.DirEntry, err error) error {
			return cmp.Or(err, os.Lchown(path, nobody, nobody))
		}))
	}
	return p
}

func (p *process) dropsRoot() bool { return p.setup.ordinary && os.Getuid() == 0 }

// write makes a file under HOME, which may be run, and returns its path.
func (p *process) write(name, content string) string {
	p.t.Helper()
	path := filepath.Join(p.home, name)
	check(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(p.t, os.WriteFile(path, []byte(content), 0o755))
	return path
}

// command runs the binary as the server's user would, for ps, drain and the like.
func (p *process) command(args ...string) *exec.Cmd {
	argv := p.setup.argv
	if argv == nil {
		argv = []string{binary}
	}
	cmd := exec.Command(argv[0], append(argv[1:len(argv):len(argv)], args...)...)
	cmd.Env, cmd.Dir = p.env, p.workdir
	if p.dropsRoot() {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// run runs the binary to its end, and returns all that it printed and its exit code.
func (p *process) run(args ...string) (output string, code int) {
	p.t.Helper()
	cmd := p.command(args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func (p *process) stop() {
	p.stdin.Close()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Error("the server outlived its input")
		_ = p.cmd.Process.Kill()
	}
	p.stdout.Close()
	if log := p.stderr.String(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
		p.t.Errorf("the server's log:\n%s", log)
	} else if p.t.Failed() && log != "" {
		p.t.Logf("the server's log:\n%s", log)
	}
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
