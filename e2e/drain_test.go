package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A draining is a run of `exec-mcp drain`.
type draining struct {
	*exec.Cmd
	output lockedBuffer
}

// beginDrain returns once each of servers refuses commands.
func beginDrain(servers ...*server) *draining {
	t := servers[0].t
	t.Helper()
	d := &draining{Cmd: servers[0].command("drain", "--timeout", "60s")}
	d.Stdout, d.Stderr = &d.output, &d.output
	check(t, d.Start())
	t.Cleanup(func() { _ = d.Process.Kill() })
	for _, s := range servers {
		eventually(t, "commands are refused", s.isDraining)
	}
	return d
}

func (d *draining) exitCode() int {
	_ = d.Wait() // the code tells
	return d.ProcessState.ExitCode()
}

func (s *server) isDraining() bool {
	r, err := s.try(s.t.Context(), "exec", args{"command": "true"})
	check(s.t, err)
	return r.IsError && strings.Contains(r.Text, "draining")
}

// succeeds runs the binary, which must exit with 0 and say all of wants.
func (p *process) succeeds(command string, wants ...string) {
	p.t.Helper()
	out, code := p.run(command)
	equal(p.t, command+"'s exit code, after "+out, code, 0)
	contains(p.t, out, wants...)
}

func TestDrainWaitsForEveryServerAndResumeUndoesIt(t *testing.T) {
	t.Parallel()
	first := start(t, setup{})
	servers := []*server{first, start(t, setup{env: []string{"EXEC_MCP_RUNTIME_DIR=" + filepath.Join(first.home, "run")}})}
	ids := []string{servers[0].background("cat"), servers[1].background("cat")}
	d := beginDrain(servers...)
	for i, s := range servers {
		equal(t, "drain's output while a command runs", d.output.String(), "")
		equal(t, "status", s.do("write", ids[i], args{"eof": true, "timeout": longMs}).Status, "completed")
	}
	equal(t, "exit code", d.exitCode(), 0)
	contains(t, d.output.String(), "2 servers")
	for _, s := range servers {
		s.refused("exec", args{"command": "true"}, "draining", "exec-mcp resume")
	}
	first.succeeds("resume", "2 servers")
	for _, s := range servers {
		s.exec("true")
	}
}

func TestDrainThatTimesOutNamesWhatRunsAndResumes(t *testing.T) {
	onEachRoute(t, setup{config: `{tools: {exec: {killGraceMs: 80000}}}`}, func(t *testing.T, s *server) {
		running := s.background("sleep 90")
		parent := s.exec("sleep 90 &").SessionID
		removed := s.exec(`trap '' TERM; echo ready; until [ -e go ] || ((SECONDS > 60)); do sleep .02; done`, args{"waitFor": "ready"}).SessionID
		s.do("remove", removed)
		finished := s.finish(s.background("true")).SessionID

		out, code := s.run("drain", "--timeout", "100ms")
		equal(t, "exit code", code, 1)
		contains(t, out, running, "sleep 90", parent, removed, "commands still running")
		lacks(t, out, finished)
		s.exec("touch go")
		s.do("remove", running)
		s.do("remove", parent)
		s.succeeds("drain")
	})
}

func TestDrainThatIsCutShortResumes(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	s.background("sleep 90")

	d := beginDrain(s)
	check(t, d.Process.Signal(syscall.SIGINT))
	equal(t, "interrupted: exit code and draining", []any{d.exitCode(), s.isDraining()}, []any{1, false})

	d = beginDrain(s)
	s.succeeds("resume")
	equal(t, "resumed: exit code and draining", []any{d.exitCode(), s.isDraining()}, []any{1, false})
	contains(t, d.output.String(), "resumed")

	d = beginDrain(s)
	check(t, d.Process.Kill())
	d.exitCode()
	eventually(t, "commands are taken again", func() bool { return !s.isDraining() })
}

func TestDrainDoesNotWaitForTheJobThatRunsIt(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	r := s.exec(`"$SERVER" drain --timeout 20s | cat`, args{"env": args{"SERVER": binary}, "yieldMs": longMs})
	contains(t, r.Output, "Drained")
	equal(t, "draining", s.isDraining(), true)
}

func TestDrainPassesOverServersThatHaveGone(t *testing.T) {
	t.Parallel()
	prepare(t, setup{}).succeeds("drain", "0 servers")

	s := start(t, setup{})
	s.background("sleep 90")
	d := beginDrain(s)
	check(t, s.cmd.Process.Kill())
	equal(t, "exit code", d.exitCode(), 0)
	receive(t, s.exited, "the server's exit")
	s.succeeds("drain", "0 servers")
}

func TestRuntimeFolderIsPrivate(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	info, err := os.Stat(filepath.Join(s.home, "run"))
	check(t, err)
	equal(t, "mode", info.Mode().Perm(), 0o700)
}

func TestRuntimeFolderThatOthersControlIsNotUsed(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(dir string) error{
		"writable by others": func(dir string) error { return os.Chmod(dir, 0o777) },
		"another's":          func(dir string) error { return os.Chown(dir, nobody, nobody) },
		"a link": func(dir string) error {
			if err := os.Rename(dir, dir+"2"); err != nil {
				return err
			}
			return os.Symlink(dir+"2", dir)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "another's" && os.Getuid() != 0 {
				t.Skip("only root can give a folder away")
			}
			dir := prepare(t, setup{}).workdir
			check(t, spoil(dir))
			s := start(t, setup{env: []string{"EXEC_MCP_RUNTIME_DIR=" + dir}})
			for _, command := range []string{"drain", "resume"} {
				out, code := s.run(command)
				equal(t, "exit code", code, 1)
				contains(t, out, dir, "EXEC_MCP_RUNTIME_DIR")
			}
			equal(t, "output", s.exec("echo hi").Output, "hi\n")
			entries, err := os.ReadDir(dir)
			check(t, err)
			equal(t, "sockets", len(entries), 0)
			contains(t, s.stderr.String(), "will not reach this server")
		})
	}
}
