package sandbox

import "os/exec"

func (s *Sandbox) confine(cmd *exec.Cmd, rules []rule) error {
	prefix(cmd, "/usr/bin/sandbox-exec", seatbeltArgs(rules, s.cfg.Sandbox.Network))
	return nil
}
