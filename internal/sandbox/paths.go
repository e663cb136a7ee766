package sandbox

import (
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is where Linux, too, takes symlinks for a loop.
const maxLinks = 40

// resolve is filepath.EvalSymlinks for a path that may not exist. It also
// returns the symlinks it followed: whoever can replace one can redirect path.
func resolve(path string) (real string, links []string) {
	path, _ = filepath.Abs(path)
	real = "/"
	for path != "" {
		var name string
		name, path, _ = strings.Cut(path, "/")
		next := filepath.Join(real, name)
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			real = next
			continue
		}
		links, path = append(links, next), target+"/"+path
		if filepath.IsAbs(target) {
			real = "/"
		}
	}
	return real, links
}

// within reports whether path is dir or below it, by name.
func within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// holds is within, but also sees through bind mounts and letter case.
func holds(dir, path string) bool {
	outer, _ := os.Stat(dir)
	for ; path != "/"; path = filepath.Dir(path) {
		if info, _ := os.Stat(path); os.SameFile(outer, info) {
			return true
		}
	}
	return dir == "/"
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
