package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func (s *Sandbox) confine(cmd *exec.Cmd, rules []rule) error {
	bwrap, err := s.findBwrap()
	if err != nil {
		return err
	}
	filter, err := seccompFile()
	if err != nil {
		return err
	}
	const firstExtraFile = 3
	args := []string{"--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--seccomp", strconv.Itoa(firstExtraFile + len(cmd.ExtraFiles))}
	if s.cfg.Sandbox.Network {
		args = append(args, "--share-net")
	}
	cmd.ExtraFiles = append(cmd.ExtraFiles, filter)
	prefix(cmd, bwrap, append(args, s.mounts(rules)...))
	return nil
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

func (s *Sandbox) mounts(rules []rule) []string {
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
		switch info, err := os.Stat(r.path); {
		case r.access == pin || r.access == write:
			args = append(args, "--bind", r.path, r.path)
		case r.access == lock:
			args = append(args, "--ro-bind", r.path, r.path)
		case err == nil && info.IsDir():
			args, seal = append(args, "--tmpfs", r.path), append(seal, "--remount-ro", r.path)
		default:
			args = append(args, "--ro-bind", s.private.empty(), r.path)
		}
	}
	return append(args, seal...)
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
