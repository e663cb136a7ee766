package config

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
)

// ExpandPath makes path clean and absolute. It may start with ~ or ~user;
// a relative one starts from base, or from the current folder if base is empty.
func ExpandPath(path, base string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	if tilde, ok := strings.CutPrefix(path, "~"); ok {
		name, rest, _ := strings.Cut(tilde, "/")
		home, err := homeOf(name)
		if err != nil {
			return "", fmt.Errorf("cannot expand ~ in %.200q (%.200w); give the full path", path, err)
		}
		path = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	return filepath.Abs(path)
}

func homeOf(name string) (string, error) {
	if name == "" {
		return os.UserHomeDir()
	}
	account, err := user.Lookup(name)
	if err != nil {
		return "", err
	}
	return account.HomeDir, nil
}

// pathEntry refuses a colon, which PATH would read as two folders.
func pathEntry(path, base string) (string, error) {
	if strings.Contains(path, ":") {
		return "", fmt.Errorf("%q holds a colon; give each folder as its own entry", path)
	}
	return ExpandPath(path, base)
}

// program finds an executable, given as a path or as a name on PATH.
func program(name, base string) (path string, err error) {
	if strings.Contains(name, "/") {
		if name, err = ExpandPath(name, base); err != nil {
			return "", err
		}
	}
	if path, err = exec.LookPath(name); err != nil {
		return "", fmt.Errorf("cannot run %q (%w); give the full path of a program, with no arguments", name, errors.Unwrap(err))
	}
	return path, nil
}

// defaultWorkdir avoids /, where desktop clients start their servers.
func defaultWorkdir() (string, error) {
	dir, err := os.Getwd()
	if dir == "/" {
		return ExpandPath("~", "")
	}
	return dir, err
}
