package sandbox

import (
	"runtime"
	"slices"
	"strings"

	"exec-mcp/config"
)

// Hint returns one sentence if output, the tail of a failed command, looks
// like the sandbox's doing, and otherwise "".
func (s *Sandbox) Hint(output string) string {
	cause := s.cause(strings.ToLower(output))
	switch {
	case cause == "":
		return ""
	case s.cfg.Elevated.Enabled:
		return cause + "; set elevated to run outside it."
	}
	return cause + "; only the user can change that."
}

func (s *Sandbox) cause(output string) string {
	has := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
	}
	switch {
	case has("read-only file system", "resource busy"), runtime.GOOS == "darwin" && has("operation not permitted"):
		if s.cfg.Sandbox.Mode == config.SandboxReadOnly {
			return "The sandbox allows writes only in $TMPDIR"
		}
		return "The sandbox allows writes only in the workspace, $TMPDIR and sandbox.writable, and not to .git/hooks or .git/config"
	case has("address family not supported", "eafnosupport", "docker.sock"):
		return "The sandbox allows no Unix sockets"
	case !s.cfg.Sandbox.Network && has("network is unreachable", "could not resolve", "name resolution", "failure resolving",
		"no such host", "eai_again", "enotfound", "connection refused", "econnrefused", "failed to connect"):
		return "The sandbox has no network (sandbox.network), not even to a server that another command started"
	case has("/.ssh", "/.aws", "/.gnupg", "/.kube", "(publickey", "host key verification failed", "unable to locate credentials"):
		return "The sandbox hides credentials"
	}
	return ""
}
