package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"exec-mcp/config"
)

// world is a scratch home, workspace and runtime folder, side by side.
type world struct {
	*testing.T
	root, home, work string
	cfg              *config.Config
}

func newWorld(t *testing.T) *world {
	root, _ := resolve(t.TempDir())
	w := &world{T: t, root: root, home: root + "/home", work: root + "/work"}
	w.put(w.home+"/notes", "plain")
	w.put(w.work+"/file", "text")
	t.Setenv("HOME", w.home)
	t.Setenv("EXEC_MCP_RUNTIME_DIR", root+"/run")
	for _, name := range []string{"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "GOCACHE"} {
		t.Setenv(name, "")
	}
	w.cfg = &config.Config{
		Exec:    config.Exec{Workdir: w.work},
		Sandbox: config.Sandbox{Mode: config.SandboxWorkspace},
		Path:    w.home + "/.config/exec-mcp/config.json",
	}
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) put(path, text string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(path), 0o755))
	w.must(os.WriteFile(path, []byte(text), 0o755))
}

func (w *world) open() *Sandbox {
	w.Helper()
	s, err := New(w.cfg)
	w.must(err)
	w.Cleanup(s.Close)
	return s
}

func TestOff(t *testing.T) {
	w := newWorld(t)
	w.cfg.Sandbox.Mode = config.SandboxOff
	if w.open() != nil || exists(config.RuntimeDir()) {
		t.Error("a sandbox that is off should be nil and make nothing")
	}
}

func TestNewRefuses(t *testing.T) {
	w := newWorld(t)
	w.must(os.Symlink(w.home, w.root+"/link"))
	w.must(os.Symlink(w.home+"/notes", w.work+"/out"))
	for _, tc := range []struct{ workdir, writable, want string }{
		{"/", w.work, "whole home folder"},
		{w.home, w.work, "whole home folder"},
		{w.root, w.work, "whole home folder"},
		{w.root + "/link", w.work, "whole home folder"},
		{w.work, w.home, "whole home folder"},
		{w.work, w.root + "/missing", "create it"},
		{w.work, w.work + "/out", "symlink"},
	} {
		w.cfg.Exec.Workdir, w.cfg.Sandbox.Writable = tc.workdir, []string{tc.writable}
		if _, err := New(w.cfg); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}

func TestRuntimeFolderMustBeOurs(t *testing.T) {
	w := newWorld(t)
	w.must(os.Symlink(w.work, config.RuntimeDir()))
	if _, err := New(w.cfg); err == nil {
		t.Error("a symlink passed as the runtime folder")
	}
}

func TestPrivateFoldersAreRemoved(t *testing.T) {
	w := newWorld(t)
	living, killed := w.open(), w.open()
	w.put(killed.private.cache()+"/mod/file", "x")
	w.must(os.Chmod(killed.private.cache()+"/mod", 0o500))
	w.must(killed.private.dir.Close())
	w.open()
	if exists(killed.private.dir.Name()) || !exists(living.private.tmp()) {
		t.Error("a new server should remove the folders of dead servers, and only those")
	}
	living.Close()
	if exists(living.private.dir.Name()) {
		t.Error("Close left the private folder")
	}
}

func TestFingerprint(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	replace := func() {
		w.put(w.work+"/.git/config.lock", "")
		w.must(os.Rename(w.work+"/.git/config.lock", w.work+"/.git/config"))
	}
	for _, step := range []struct {
		name    string
		do      func()
		changes bool
	}{
		{"ordinary work", func() { w.put(w.work+"/new", ""); w.put(s.private.tmp()+"/x", "") }, false},
		{"a repository appears", func() { w.put(w.work+"/.git/HEAD", "") }, true},
		{"its config appears", replace, true},
		{"a commit", func() { w.put(w.work+"/.git/index", "") }, false},
		{"its config is replaced", replace, true},
		{"a key appears", func() { w.put(w.home+"/.aws/credentials", "") }, true},
		{"our config appears", func() { w.put(w.cfg.Path, "{}") }, true},
	} {
		before := s.Fingerprint()
		step.do()
		if changed := s.Fingerprint() != before; changed != step.changes {
			t.Errorf("%s: changed = %v", step.name, changed)
		}
	}
}

func BenchmarkFingerprint(b *testing.B) {
	b.Setenv("HOME", b.TempDir())
	b.Setenv("EXEC_MCP_RUNTIME_DIR", b.TempDir())
	s, err := New(&config.Config{Exec: config.Exec{Workdir: b.TempDir()}, Sandbox: config.Sandbox{Mode: config.SandboxWorkspace}})
	if err != nil {
		b.Fatal(err)
	}
	defer s.Close()
	for b.Loop() {
		s.Fingerprint()
	}
}

func TestEnviron(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	got := s.Environ([]string{"API_KEY=x", "SSH_AUTH_SOCK=/s", "KEYBOARD=us", "TMPDIR=/t", "GOCACHE=" + w.home + "/c", "XDG_CACHE_HOME=" + w.work + "/c"})
	want := []string{
		"GOCACHE=" + s.private.cache() + "/go-build", "KEYBOARD=us", "TMPDIR=" + s.private.tmp(), "TMPPREFIX=" + s.private.tmp() + "/zsh",
		"XDG_CACHE_HOME=" + w.work + "/c", "npm_config_cache=" + s.private.cache() + "/.npm",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHint(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	for output, want := range map[string]string{
		"touch: cannot touch 'x': Read-only file system":          "writes",
		"could not write config file: Device or resource busy":    ".git/config",
		"curl: (6) Could not resolve host: example.test":          "network",
		"socket: Address family not supported by protocol":        "Unix sockets",
		"cat: /home/u/.ssh/id_ed25519: No such file or directory": "credentials",
	} {
		for _, w.cfg.Elevated.Enabled = range []bool{false, true} {
			if hint := s.Hint(output); !strings.Contains(hint, want) || strings.Contains(hint, "elevated") != w.cfg.Elevated.Enabled {
				t.Errorf("%q gave %q", output, hint)
			}
		}
	}
	w.cfg.Sandbox.Network = true
	if hint := s.Hint("FAIL: connection refused"); hint != "" {
		t.Errorf("blamed the sandbox: %q", hint)
	}
}

func TestSeatbeltProfile(t *testing.T) {
	w := newWorld(t)
	w.work += `/") (allow default) ;`
	w.cfg.Exec.Workdir = w.work
	w.put(w.work+"/.git/HEAD", "")
	w.put(w.home+"/.ssh/key", "")
	rules, err := w.open().rules()
	w.must(err)
	args := seatbeltArgs(rules, false)
	profile := args[len(args)-1]
	if strings.Contains(profile, w.root) || strings.Contains(profile, "network") || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("a path, the network or a stray bracket is in:\n%s", profile)
	}
	for i := 1; i < len(args)-2; i += 2 {
		name, path, _ := strings.Cut(args[i], "=")
		profile = strings.ReplaceAll(profile, `(param "`+name+`")`, path)
	}
	for _, want := range []string{ // in order, since the last match wins
		"(deny default)",
		"(deny file-read-data file-write* (subpath " + w.home + "/.ssh))",
		"(allow file-read-data file-write* (subpath " + w.work + "))",
		"(deny file-write-unlink (literal " + w.work + "/.git))",
		"(deny file-write* (subpath " + w.work + "/.git/hooks))",
	} {
		var found bool
		if _, profile, found = strings.Cut(profile, want); !found {
			t.Fatalf("missing or out of order: %s", want)
		}
	}
	if args = seatbeltArgs(nil, true); !strings.Contains(args[1], "(allow network-outbound (remote ip)") {
		t.Error("sandbox.network allows nothing")
	}
}
