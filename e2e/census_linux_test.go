package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A procEntry is a process as /proc shows it, read apart from the server's code.
type procEntry struct {
	pid, parent int
	name, state string
}

func census(keep func(procEntry) bool) (found []procEntry) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		head, rest, ok := strings.Cut(string(data), ") ")
		if !ok {
			continue // it has just gone
		}
		var p procEntry
		pid, name, _ := strings.Cut(head, " (")
		p.pid, _ = strconv.Atoi(pid)
		p.name = name
		if _, err := fmt.Sscan(rest, &p.state, &p.parent); err == nil && keep(p) {
			found = append(found, p)
		}
	}
	return found
}

// jobProcesses finds what the server's commands started by their folder, which
// is this test's own, and which no way of detaching changes.
func (p *process) jobProcesses() []procEntry {
	return census(func(e procEntry) bool {
		dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", e.pid))
		return dir == p.workdir && !strings.HasPrefix(e.name, "exec-mcp")
	})
}

func (p *process) sleepers() int {
	return len(slices.DeleteFunc(p.jobProcesses(), func(e procEntry) bool { return e.name != "sleep" }))
}

func (p *process) awaitSleepers(n int) {
	p.t.Helper()
	eventually(p.t, fmt.Sprint(n, " sleep processes run"), func() bool { return p.sleepers() == n })
}

func (p *process) awaitNoJobProcesses() {
	p.t.Helper()
	awaitNone(p.t, "processes", p.jobProcesses)
}

// keepers returns the server's children, zombies included.
func (p *process) keepers() []procEntry {
	return census(func(e procEntry) bool { return e.parent == p.cmd.Process.Pid })
}

// awaitRest waits until the server holds only what it does with nothing to run.
func (p *process) awaitRest() {
	p.t.Helper()
	p.awaitNoJobProcesses()
	awaitNone(p.t, "leaks", p.leaks)
}

func (p *process) leaks() (found []string) {
	const maxSpares = 4
	keepers := p.keepers()
	for i, k := range keepers {
		if k.state == "Z" || i >= maxSpares {
			found = append(found, fmt.Sprint(k))
		}
	}
	// The control socket, a socket and a handle for each spare, and the Go runtime's own.
	allowed := map[string]int{"socket:": 1 + len(keepers), "anon_inode:[pidfd]": len(keepers), "anon_inode:[event": 2, "/sys/fs/cgroup": 2}
	dir := fmt.Sprintf("/proc/%d/fd/", p.cmd.Process.Pid)
	entries, err := os.ReadDir(dir)
	check(p.t, err)
	for _, entry := range entries {
		target, _ := os.Readlink(dir + entry.Name())
		inherited, _ := os.Readlink("/proc/self/fd/" + entry.Name())
		expected := target == inherited || slices.Contains([]string{"0", "1", "2"}, entry.Name())
		for kind, left := range allowed {
			if strings.HasPrefix(target, kind) && left > 0 {
				allowed[kind], expected = left-1, true
			}
		}
		if !expected {
			found = append(found, target)
		}
	}
	return found
}

func awaitNone[T any](t *testing.T, what string, list func() []T) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for left := list(); len(left) > 0; left = list() {
		if time.Now().After(deadline) {
			t.Fatalf("%s remain: %v", what, left)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
