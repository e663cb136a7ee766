package sandbox

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

type access int

// For one path, the later of these wins.
const (
	pin    access = iota // cannot be renamed or removed
	write                // can be changed, with all below it
	lock                 // can only be read
	hidden               // cannot be read
)

// A rule gives access to a resolved path. Rules come parents first, and a
// later one overrides an earlier.
type rule struct {
	path   string
	access access
}

func (s *Sandbox) rules() ([]rule, error) {
	var rules []rule
	for _, root := range s.writable {
		if real, _ := resolve(root); real != root {
			return nil, fmt.Errorf("%s has become a symlink; put it back, or restart the server", root)
		}
		rules = append(rules, rule{root, write})
	}
	for i, path := range slices.Concat(s.hidden, s.locked) {
		guards, err := s.guard(path, i < len(s.hidden))
		if err != nil {
			return nil, err
		}
		for _, r := range guards {
			if governing(rules, r.path).access != hidden { // a lock there would show it again
				rules = append(rules, r)
			}
		}
	}
	rules = append(rules, pins(rules)...)
	slices.SortFunc(rules, func(a, b rule) int {
		return cmp.Or(strings.Compare(a.path, b.path), cmp.Compare(a.access, b.access))
	})
	return slices.Compact(rules), nil
}

// guard returns the rules that protect path. A symlink or a missing file
// cannot be mounted over, so the folder that holds it is locked instead.
func (s *Sandbox) guard(path string, hide bool) (rules []rule, err error) {
	real, loose := resolve(path)
	switch {
	case hide:
		if exists(real) {
			rules = append(rules, rule{real, hidden})
		}
	case !s.canWrite(real):
	case s.prepare(real):
		rules = append(rules, rule{real, lock})
	case path == s.cfg.Path || len(loose) > 0:
		_ = os.MkdirAll(filepath.Dir(real), 0o700) // if this fails, so does the mount
		loose = append(loose, real)
	case exists(filepath.Dir(real)): // a .git file, which says where the repository is
		rules = append(rules, rule{filepath.Dir(real), lock})
	}
	for _, name := range loose {
		dir := filepath.Dir(name)
		if slices.Contains(s.writable, dir) {
			return nil, fmt.Errorf("%s is a symlink or missing, so a command could replace it; make it a real file or folder", name)
		}
		if s.canWrite(dir) {
			rules = append(rules, rule{dir, lock})
		}
	}
	return rules, nil
}

// prepare reports whether path exists, after giving a repository the empty
// hooks folder or config that git init would have made.
func (s *Sandbox) prepare(path string) bool {
	if !exists(path) && slices.Contains(s.gitDirs, filepath.Dir(path)) {
		switch filepath.Base(path) {
		case "hooks":
			_ = os.Mkdir(path, 0o777)
		case "config":
			if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o666); err == nil {
				_ = file.Close()
			}
		}
	}
	return exists(path)
}

// pins holds in place the writable folders above each rule: renaming one would
// carry the rule away and leave its path open.
func pins(rules []rule) (pinned []rule) {
	for _, r := range rules {
		for dir := filepath.Dir(r.path); dir != "/"; dir = filepath.Dir(dir) {
			if above := governing(rules, dir); above.access == write && above.path != dir {
				pinned = append(pinned, rule{dir, pin})
			}
		}
	}
	return pinned
}

// governing returns the rule that decides path, or the zero rule.
func governing(rules []rule, path string) (nearest rule) {
	for _, r := range rules {
		if within(r.path, path) && (len(r.path) > len(nearest.path) || r.path == nearest.path && r.access > nearest.access) {
			nearest = r
		}
	}
	return nearest
}

// Fingerprint changes when a sandbox started earlier may no longer protect what
// a new one would: a mount is lost when its file is replaced from outside.
// Take it before Wrap.
func (s *Sandbox) Fingerprint() string {
	var sum []byte
	add := func(paths []string, withTime bool) {
		for _, path := range paths {
			var st unix.Stat_t
			_ = unix.Stat(path, &st) // a missing file counts as zeros
			sum = binary.AppendUvarint(sum, st.Ino)
			if withTime { // inode numbers are soon reused
				sum = binary.AppendVarint(sum, st.Ctim.Nano())
			}
		}
	}
	add(s.writable, false) // their times change with all ordinary work
	add(s.gitDirs, false)
	add(s.locked, true)
	add(s.hidden, true)
	return string(sum)
}
