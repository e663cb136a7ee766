package shell

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// maxArgument is safely under the 128 KiB that Linux allows one argument.
const maxArgument = 100 << 10

// Argv hands command to the shell at path, with no rc file run. A command too
// long for one argument goes in pieces, which the shell joins and runs with no
// positional parameters left.
func Argv(path, command string) []string {
	argv := []string{path}
	switch filepath.Base(path) {
	case "bash": // reads .bashrc when it believes that sshd started it
		argv = append(argv, "--norc")
	case "zsh": // reads .zshenv
		argv = append(argv, "-f")
	}
	if strings.IndexAny(command, "-+") == 0 { // would be read as the shell's own option
		command = " " + command
	}
	if len(command) <= maxArgument {
		return append(argv, "-c", command)
	}

	var pieces []string
	var joined strings.Builder
	for command != "" {
		n := min(len(command), maxArgument)
		for n < len(command) && !utf8.RuneStart(command[n]) {
			n++
		}
		pieces, command = append(pieces, command[:n]), command[n:]
		fmt.Fprintf(&joined, "${%d}", len(pieces))
	}
	return append(append(argv, "-c", `eval "set --; `+joined.String()+`"`, path), pieces...)
}
