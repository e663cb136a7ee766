package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func (s *Sandbox) confine(cmd *exec.Cmd, rules []rule) error {
	bwrap, err := s.findBwrap()
	if err != nil {
		return err
	}
	if !s.proven.Load() {
		if err := tryBwrap(bwrap); err != nil {
			return err
		}
		s.proven.Store(true)
	}
	filter, err := seccompFile()
	if err != nil {
		return err
	}
	args := []string{"--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--seccomp", pass(cmd, filter)}
	if s.cfg.Sandbox.Network {
		args = append(args, "--share-net")
	}
	mounts, err := s.mounts(cmd, rules)
	if err != nil {
		return err
	}
	prefix(cmd, bwrap, append(args, mounts...))
	return nil
}

// pass hands file to cmd and returns its descriptor there.
func pass(cmd *exec.Cmd, file *os.File) string {
	cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	return strconv.Itoa(unix.Stderr + len(cmd.ExtraFiles))
}

// findBwrap searches PATH, but not where a command could have planted one.
func (s *Sandbox) findBwrap() (string, error) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		real, links := resolve(filepath.Join(dir, "bwrap"))
		if !filepath.IsAbs(dir) || s.canWrite(real) || slices.ContainsFunc(links, s.canWrite) {
			continue
		}
		if _, err := exec.LookPath(real); err == nil {
			return real, nil
		}
	}
	return "", errors.New("bubblewrap (bwrap) is not on PATH; install the bubblewrap package, or set sandbox.mode to off")
}

// tryBwrap runs an empty sandbox. What bubblewrap says of a machine that cannot
// have one does not tell the mend.
func tryBwrap(bwrap string) error {
	root, err := os.Open("/")
	if err != nil {
		return err
	}
	defer root.Close()
	cmd := &exec.Cmd{Path: "/bin/sh", Args: []string{"sh", "-c", ":"}, Env: []string{}, Dir: "/"}
	prefix(cmd, bwrap, []string{"--unshare-all", "--unshare-user", "--ro-bind-fd", pass(cmd, root), "/", "--dev", "/dev", "--proc", "/proc"})
	output, err := cmd.CombinedOutput()
	said := strings.TrimSpace(string(output))
	switch {
	case err == nil:
		return nil
	case said == "":
		return fmt.Errorf("%s does not work: %w", bwrap, err)
	case strings.Contains(said, "Unknown option"):
		return fmt.Errorf("%s is too old (%.200q); install your distribution's updates, or bubblewrap 0.10 or later", bwrap, said)
	}
	return fmt.Errorf("this machine does not let bubblewrap make its namespaces (%.300q); allow unprivileged user namespaces "+
		"(on Ubuntu 24.04 and later by an AppArmor profile for bwrap, in a container by its security options), or set sandbox.mode to off", said)
}

func (s *Sandbox) mounts(cmd *exec.Cmd, rules []rule) ([]string, error) {
	args := []string{"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", s.private.tmp(), "/tmp"}
	shown := s.shownInTmp()
	for _, dir := range shown {
		args = append(args, "--ro-bind", dir, dir)
	}
	var seal []string // last, since mounts below an empty folder must first make their places
	for _, r := range rules {
		if within("/tmp", r.path) && !slices.ContainsFunc(shown, func(dir string) bool { return within(dir, r.path) }) {
			continue
		}
		if r.access != hidden {
			bind, err := bindInPlace(cmd, r)
			if err != nil {
				return nil, err
			}
			args = append(args, bind...)
		} else if info, err := os.Stat(r.path); err == nil && info.IsDir() {
			args, seal = append(args, "--tmpfs", r.path), append(seal, "--remount-ro", r.path)
		} else {
			args = append(args, "--ro-bind", s.private.empty(), r.path)
		}
	}
	return append(args, seal...), nil
}

// bindInPlace mounts by descriptor: by name, a running command could swap in a
// symlink and have its target mounted instead.
func bindInPlace(cmd *exec.Cmd, r rule) ([]string, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, r.path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, &os.PathError{Op: "openat2", Path: r.path, Err: err}
	}
	option := "--bind-fd"
	if r.access == lock {
		option = "--ro-bind-fd"
	}
	return []string{option, pass(cmd, os.NewFile(uintptr(fd), r.path)), r.path}, nil
}

// shownInTmp returns the entries of the host's /tmp that commands need to see.
// Each is mounted whole, so that no mount point lies where a command can swap it.
func (s *Sandbox) shownInTmp() (shown []string) {
	for _, path := range append([]string{s.workspace, s.home}, s.writable...) {
		if within("/tmp", path) && exists(path) {
			top, _, _ := strings.Cut(strings.TrimPrefix(path[len("/tmp"):], "/"), "/")
			shown = append(shown, filepath.Join("/tmp", top))
		}
	}
	slices.Sort(shown)
	return slices.Compact(shown)
}
