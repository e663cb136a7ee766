package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"exec-mcp/config"
)

// private is one server's scratch space. It lies in the runtime folder, which
// other sandboxes cannot see, and stays locked while its server lives.
type private struct {
	dir *os.File
}

func (p *private) tmp() string   { return filepath.Join(p.dir.Name(), "tmp") }
func (p *private) cache() string { return filepath.Join(p.dir.Name(), "cache") }
func (p *private) empty() string { return filepath.Join(p.dir.Name(), "empty") } // stands in for hidden files

func newPrivate(runtimeDir string) (*private, error) {
	if err := config.MakePrivateDir(runtimeDir); err != nil {
		return nil, err
	}
	parent, _ := resolve(filepath.Join(runtimeDir, "sandbox"))
	if err := config.MakePrivateDir(parent); err != nil {
		return nil, err
	}
	// Keep other servers from sweeping a folder between its making and its locking.
	turn, err := openLocked(parent, unix.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer turn.Close()
	sweep(parent)
	path, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	dir, err := openLocked(path, unix.LOCK_EX)
	if err != nil {
		return nil, err
	}
	p := &private{dir}
	return p, errors.Join(os.Mkdir(p.tmp(), 0o700), os.Mkdir(p.cache(), 0o700), os.WriteFile(p.empty(), nil, 0o400))
}

func openLocked(path string, how int) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// sweep removes what killed servers left.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if dir, err := openLocked(filepath.Join(parent, entry.Name()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			(&private{dir}).remove()
		}
	}
}

// remove does its best; the next server's sweep tries again.
func (p *private) remove() {
	defer p.dir.Close()
	if os.RemoveAll(p.dir.Name()) == nil {
		return
	}
	// Some tools leave read-only folders. A Root keeps symlinks from leading out.
	root, err := os.OpenRoot(p.dir.Name())
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(p.dir.Name())
}
