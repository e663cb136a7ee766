// Package sandbox confines commands: by bubblewrap on Linux, by Seatbelt on macOS.
//
// A Sandbox names what is writable, locked and hidden. Each Wrap turns that
// into rules about the files as they are now, and hands them to the OS's tool.
package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"exec-mcp/config"
)

// credentials are where well-known tools keep keys, tokens and passwords.
const credentials = `.ssh .aws .azure .gnupg .kube .docker .oci .password-store .vault-token .netrc .pgpass .my.cnf
	.git-credentials .npmrc .pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials
	.terraform.d/credentials.tfrc.json .claude/.credentials.json .codex/auth.json .cache/huggingface/token
	.config/gh .config/gcloud .config/op .config/rclone .config/git/credentials .local/share/keyrings
	.mozilla .config/google-chrome .config/chromium Library/Keychains Library/Cookies`

// Sandbox confines the commands of one server. It is safe for concurrent use.
type Sandbox struct {
	cfg       *config.Config
	home      string
	workspace string // resolved; writable only in workspace mode
	private   *private
	writable  []string // resolved once, so that no later symlink moves them
	gitDirs   []string // may not exist, like those below
	locked    []string
	hidden    []string
	proven    atomic.Bool // the OS's tool has been seen to work
}

// New returns nil when the sandbox is off. A missing bubblewrap is left for
// Wrap to report, so that the server starts and each call says what is wrong.
func New(cfg *config.Config) (*Sandbox, error) {
	if cfg.Sandbox.Mode == config.SandboxOff || cfg.Sandbox.Mode == "" {
		return nil, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("the sandbox must know the home folder to hide its credentials: %w", err)
	}
	s := &Sandbox{cfg: cfg}
	s.home, _ = resolve(home)
	s.workspace, _ = resolve(cfg.Exec.Workdir)
	if cfg.Sandbox.Mode == config.SandboxWorkspace {
		if err := s.allow(append([]string{cfg.Exec.Workdir}, cfg.Sandbox.Writable...)); err != nil {
			return nil, err
		}
	}
	if s.private, err = newPrivate(config.RuntimeDir()); err != nil {
		return nil, fmt.Errorf("cannot make the sandbox's temporary folder: %w", err)
	}
	s.writable = append(s.writable, s.private.tmp(), s.private.cache())
	s.hidden = []string{config.RuntimeDir(), "/etc/shadow", "/run/secrets"}
	for name := range strings.FieldsSeq(credentials) {
		s.hidden = append(s.hidden, filepath.Join(home, name))
	}
	if cfg.Path != "" {
		s.locked = append(s.locked, cfg.Path)
	}
	return s, nil
}

// allow makes paths writable, if that leaves a sandbox worth the name.
func (s *Sandbox) allow(paths []string) error {
	const mend = "point --workdir and sandbox.writable at project folders"
	var links []string
	for _, path := range paths {
		real, via := resolve(path)
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("the sandbox cannot make a path writable (%w); create it, or %s", err, mend)
		}
		if holds(real, s.home) {
			return fmt.Errorf("the sandbox would let commands write to %s, which holds the whole home folder; %s", real, mend)
		}
		links = append(links, via...)
		s.writable = append(s.writable, real)
		if filepath.Base(real) != ".git" {
			real = filepath.Join(real, ".git")
		}
		s.gitDirs = append(s.gitDirs, real)
		s.locked = append(s.locked, filepath.Join(real, "hooks"), filepath.Join(real, "config"))
	}
	if i := slices.IndexFunc(links, s.canWrite); i >= 0 {
		return fmt.Errorf("a sandboxed command could redirect the symlink %s; give its target in --workdir or sandbox.writable instead", links[i])
	}
	return nil
}

func (s *Sandbox) canWrite(path string) bool {
	return slices.ContainsFunc(s.writable, func(root string) bool { return within(root, path) })
}

// Wrap rewrites cmd to run inside the sandbox, where its first argument is its
// Path. It may add to cmd.ExtraFiles, which the caller closes, after an error too.
func (s *Sandbox) Wrap(cmd *exec.Cmd) error {
	rules, err := s.rules()
	if err == nil {
		// The wrapper starts outside, and commands can read its environment.
		cmd.Env = slices.DeleteFunc(s.Environ(cmd.Environ()), func(entry string) bool {
			return strings.HasPrefix(entry, "LD_") || strings.HasPrefix(entry, "DYLD_")
		})
		err = s.confine(cmd, rules)
	}
	if err != nil {
		return fmt.Errorf("the sandbox cannot start, so nothing runs: %w", err)
	}
	return nil
}

// prefix makes cmd the trailing arguments of wrapper.
func prefix(cmd *exec.Cmd, wrapper string, args []string) {
	cmd.Args = slices.Concat([]string{wrapper}, args, []string{"--", cmd.Path}, cmd.Args[min(1, len(cmd.Args)):])
	cmd.Path = wrapper
}

// Close removes the private folder. It does nothing to a nil Sandbox.
func (s *Sandbox) Close() {
	if s != nil {
		s.private.remove()
	}
}
