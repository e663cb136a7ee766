package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"exec-mcp/internal/secret"
)

// agentSockets lead to programs that act with the user's rights.
var agentSockets = []string{"SSH_AUTH_SOCK", "SSH_AGENT_PID", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS", "DOCKER_HOST", "TMUX"}

// Environ returns env without secrets and agent sockets, and with temporary
// files and caches sent to the private folder.
func (s *Sandbox) Environ(env []string) []string {
	vars := map[string]string{}
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); !secret.Named(name) && !slices.Contains(agentSockets, name) {
			vars[name] = value
		}
	}
	vars["TMPDIR"] = s.private.tmp()
	vars["TMPPREFIX"] = filepath.Join(s.private.tmp(), "zsh") // for its here-documents
	userCache, _ := os.UserCacheDir()
	for name, usual := range map[string]string{
		"XDG_CACHE_HOME":   filepath.Join(s.home, ".cache"),
		"GOCACHE":          filepath.Join(userCache, "go-build"),
		"npm_config_cache": filepath.Join(s.home, ".npm"),
	} {
		// A cache in sandbox.writable is shared with the host on purpose.
		if vars[name], _ = resolve(cmp.Or(vars[name], usual)); !s.canWrite(vars[name]) {
			vars[name] = filepath.Join(s.private.cache(), filepath.Base(usual))
		}
	}
	kept := make([]string, 0, len(vars))
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		kept = append(kept, name+"="+vars[name])
	}
	return kept
}
