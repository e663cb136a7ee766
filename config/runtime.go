package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// RuntimeDir is where this user's servers keep their control sockets. It
// ignores TMPDIR and XDG_RUNTIME_DIR: clients strip those, and the person's
// terminal must find the same place.
func RuntimeDir() string {
	if dir := os.Getenv("EXEC_MCP_RUNTIME_DIR"); dir != "" {
		return dir
	}
	return fmt.Sprintf("/tmp/exec-mcp-%d", os.Getuid())
}

// CheckPrivateDir returns an error unless dir is a folder that only this user
// controls. One that is missing gives fs.ErrNotExist.
func CheckPrivateDir(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() || info.Mode()&0o022 != 0 {
		return fmt.Errorf("%s must be a real folder that this user owns and nobody else can write to: "+
			"remove it, or set EXEC_MCP_RUNTIME_DIR to another", dir)
	}
	return nil
}

// MakePrivateDir leaves dir as a folder that only this user can enter.
func MakePrivateDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := CheckPrivateDir(dir); err != nil {
		return err
	}
	return os.Chmod(dir, 0o700)
}
