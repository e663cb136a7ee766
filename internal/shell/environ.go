// Package shell decides how a command is run: its shell's arguments, its
// environment, and the pool of keepers that starts it.
package shell

import (
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"exec-mcp/internal/secret"
)

// Vars are environment variables by name.
type Vars map[string]string

// Parse reads NAME=value entries.
func Parse(environ []string) Vars {
	vars := make(Vars, len(environ))
	for _, entry := range environ {
		if name, value, ok := strings.Cut(entry, "="); ok {
			vars[name] = value
		}
	}
	return vars
}

// List returns NAME=value entries.
func (v Vars) List() []string {
	list := make([]string, 0, len(v))
	for name, value := range v {
		list = append(list, name+"="+value)
	}
	return list
}

// ownState describes one shell or terminal and would mislead another. BASH_ENV
// would make bash run an rc file for each command.
var ownState = []string{"_", "SHLVL", "OLDPWD", "COLUMNS", "LINES", "BASH_ENV"}

// Base returns what every command inherits: the server's variables, filled in
// from the login shell's, which may be nil.
func Base(server, login Vars, pathPrepend []string) Vars {
	base := maps.Clone(server)
	for name, value := range login {
		// A user passes a secret on purpose, or not at all.
		if _, set := base[name]; !set && !secret.Named(name) {
			base[name] = value
		}
	}
	for _, name := range ownState {
		delete(base, name)
	}

	loginPath := filepath.SplitList(login["PATH"])
	inherited := slices.DeleteFunc(filepath.SplitList(server["PATH"]), func(dir string) bool { return slices.Contains(loginPath, dir) })
	if path := slices.Concat(pathPrepend, inherited, loginPath); len(path) > 0 {
		base["PATH"] = strings.Join(path, ":")
	}
	if base["LANG"] == "" {
		base["LANG"] = "C.UTF-8"
		if runtime.GOOS == "darwin" {
			base["LANG"] = "en_US.UTF-8"
		}
	}
	return base
}

// forCommand returns the environment of one command. Its defaults keep programs from
// waiting for a person who is not there.
func (v Vars) forCommand(c Command) []string {
	env := maps.Clone(v)
	maps.Copy(env, Vars{"PWD": c.Dir, "PAGER": "cat", "GIT_PAGER": "cat", "GH_PAGER": "cat"})
	if c.Terminal != nil {
		env["TERM"] = "xterm-256color"
	} else {
		maps.Copy(env, Vars{"TERM": "dumb", "GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0"})
	}
	if c.Watched {
		env["PYTHONUNBUFFERED"] = "1"
	}
	maps.Copy(env, c.Env)
	env["OPENCLAW_SHELL"] = "exec"
	return env.List()
}
