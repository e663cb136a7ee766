package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"exec-mcp/config"
	"exec-mcp/internal/testenv"
)

// TestMain lets scripts run this binary as "$probe ACTION [ADDRESS]".
func TestMain(m *testing.M) {
	if os.Getenv("probe") == "" {
		os.Exit(m.Run())
	}
	if err := probe(os.Args[1], os.Args[len(os.Args)-1]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func probe(action, address string) (err error) {
	switch action {
	case "pty":
		_, _, err = pty.Open()
	case "stream-pair":
		_, err = syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	case "datagram-pair":
		_, err = syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	default:
		_, err = net.Dial(action, address)
	}
	return err
}

func (w *world) run(s *Sandbox, script string) (string, error) {
	w.Helper()
	testenv.Need(w, "bwrap")
	self, err := os.Open("/proc/self/exe")
	w.must(err)
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir, cmd.ExtraFiles = w.work, []*os.File{self}
	cmd.Env = append(os.Environ(), "probe=/proc/self/fd/3", "root="+w.root)
	defer func() {
		for _, file := range cmd.ExtraFiles {
			file.Close()
		}
	}()
	w.must(s.Wrap(cmd))
	out, err := cmd.CombinedOutput()
	if strings.Contains(string(out), "bwrap:") {
		w.Fatalf("the sandbox did not start: %s", out)
	}
	return string(out), err
}

func (w *world) can(s *Sandbox, scripts ...string) {
	w.Helper()
	for _, script := range scripts {
		if out, err := w.run(s, script); err != nil {
			w.Errorf("%s: %v: %s", script, err, out)
		}
	}
}

func (w *world) cannot(s *Sandbox, scripts ...string) {
	w.Helper()
	for _, script := range scripts {
		if out, err := w.run(s, script); err == nil || strings.Contains(out, "not found") {
			w.Errorf("%s: should be stopped, got %v: %s", script, err, out)
		}
	}
}

func TestAllAsOrdinaryUser(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	self, err := os.Open("/proc/self/exe") // its folder is closed to other users
	if err != nil {
		t.Fatal(err)
	}
	defer self.Close()
	const nobody = 65534
	cmd := exec.Command("/proc/self/fd/3")
	cmd.Dir, cmd.ExtraFiles = "/", []*os.File{self}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "CI=" + os.Getenv("CI")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestBuildAndCommit(t *testing.T) {
	testenv.Need(t, "go")
	testenv.Need(t, "git")
	w := newWorld(t)
	w.put(w.work+"/go.mod", "module demo\n")
	w.put(w.work+"/demo.go", "package demo\n")
	w.put(w.home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.test\n")
	w.put(w.home+"/.git-credentials", "planted")
	s := w.open()
	w.can(s, "go build ./...", `test -s "$GOCACHE/README"`, "git init -q", "git add . && git commit -qm first", "git log | grep first", "$probe pty")
	if exists(w.home + "/.cache") {
		t.Error("the build wrote to the host's cache")
	}
}

func TestWrites(t *testing.T) {
	w := newWorld(t)
	w.put(w.root+"/extra/file", "")
	w.cfg.Sandbox.Writable = []string{w.root + "/extra"}
	s := w.open()
	w.can(s, "echo x > file", "touch $root/extra/new", "echo x > /tmp/shared", `test -s "$TMPDIR/shared"`, "grep plain ~/notes")
	w.cannot(s, "touch ~/new", "echo x >> ~/notes", "touch $root/new", "ln -s ~/notes link; echo x >> link", "ln ~/notes hard",
		"echo x >> /proc/1/root$HOME/notes", "mv $root $root.moved", "mv $TMPDIR $TMPDIR.moved", "unshare -U true")

	w.cfg.Sandbox.Mode = config.SandboxReadOnly
	s = w.open()
	w.can(s, "cat file", "mktemp")
	w.cannot(s, "touch file", "touch $root/extra/file", "cat /tmp/shared")
}

func TestSecretsAreHidden(t *testing.T) {
	w := newWorld(t)
	t.Setenv("DEMO_TOKEN", "planted")
	w.put(w.home+"/.ssh/key", "planted")
	w.put(w.home+"/.netrc", "planted")
	w.put(w.work+"/dotfiles/aws/credentials", "planted")
	w.must(os.Symlink(w.work+"/dotfiles/aws", w.home+"/.aws"))
	s, other := w.open(), w.open()
	w.put(config.RuntimeDir()+"/control", "planted")
	w.put(other.private.tmp()+"/file", "planted")
	w.can(s, "! grep -rs planted $root", "! grep -as 'DEMO_TOKEN=[p]' /proc/[0-9]*/environ",
		"grep -E 'CapEff:.0{16}' /proc/self/status", `! ls -l /proc/[0-9]*/fd/ | grep "$root"`)
	w.cannot(s, "touch ~/.ssh/new", "echo x > ~/.netrc", "mv dotfiles moved", fmt.Sprintf("grep -a sandbox[.]test /proc/%d/cmdline", os.Getpid()))

	w.can(s, "mkdir .git; ln -s ../dotfiles/aws/credentials .git/config")
	w.cannot(s, "grep planted .git/config")
}

func TestSockets(t *testing.T) {
	w := newWorld(t)
	dial := func(network, address string) string {
		listener, err := net.Listen(network, address)
		w.must(err)
		t.Cleanup(func() { listener.Close() })
		w.must(probe(network, listener.Addr().String()))
		return "$probe " + network + " " + listener.Addr().String()
	}
	loopback := dial("tcp", "127.0.0.1:0")
	unix := []string{dial("unix", w.home+"/s"), dial("unix", w.work+"/s"), dial("unix", "@"+w.root), "$probe datagram-pair"}
	s := w.open()
	w.can(s, "$probe stream-pair")
	w.cannot(s, append(unix, loopback)...)

	w.cfg.Sandbox.Network = true
	w.can(s, loopback)
	w.cannot(s, unix...)
}

func TestGitIsGuarded(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	w.can(s, `test "$(ls -A)" = file`)
	w.put(w.work+"/.git/HEAD", "") // with no hooks or config yet
	w.can(s, "touch .git/index")
	w.cannot(s, "touch .git/hooks/pre-commit", "echo x >> .git/config", "touch new; mv new .git/config", "ln .git/config hard",
		"mv .git/hooks .git/old", "mv .git old")

	w.must(os.Remove(w.work + "/.git/hooks"))
	w.put(w.work+"/hooks/pre-commit", "")
	w.must(os.Symlink("../hooks", w.work+"/.git/hooks"))
	w.cannot(s, "rm .git/hooks", "touch hooks/pre-commit")

	w.must(os.RemoveAll(w.work + "/.git"))
	w.put(w.work+"/.git", "gitdir: elsewhere")
	w.cannot(s, "echo x > .git", "rm .git")
}

func TestConfigIsGuarded(t *testing.T) {
	w := newWorld(t)
	w.cfg.Path = w.work + "/a/b/config.json"
	s := w.open()
	attempts := []string{"mkdir -p a/b; echo x > a/b/config.json", "mv a/b a/c", "mv a c"}
	w.cannot(s, attempts...)
	w.put(w.cfg.Path, "{}")
	w.cannot(s, attempts...)
	w.can(s, "touch a/b/other")

	w.cfg.Path = w.work + "/config.json"
	if err := w.open().Wrap(exec.Command("/bin/true")); err == nil || !strings.Contains(err.Error(), w.cfg.Path) {
		t.Errorf("a config that cannot be guarded gave %v", err)
	}
}

func TestPlantedBubblewrapCountsAsMissing(t *testing.T) {
	w := newWorld(t)
	w.put(w.work+"/bin/bwrap", "#!/bin/sh\n")
	w.must(os.Symlink(w.work+"/bin", w.home+"/bin"))
	t.Setenv("PATH", w.work+"/bin:"+w.home+"/bin:.")
	if err := w.open().Wrap(exec.Command("/bin/true")); err == nil || !strings.Contains(err.Error(), "install the bubblewrap package") {
		t.Errorf("got %v", err)
	}
}
