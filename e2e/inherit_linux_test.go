package e2e

import "testing"

func TestChildInheritsNoDescriptorAndNoSignalState(t *testing.T) {
	t.Parallel()
	const careless = `exec 7</dev/null 99>/dev/null
		exec env --ignore-signal --block-signal "$0" "$@"`
	s := start(t, setup{argv: []string{"/bin/bash", "-c", careless, binary}})
	s.background("cat")
	s.background("cat", args{"pty": true})
	for _, how := range []args{{}, {"yieldMs": longMs}, {"pty": true}} {
		equal(t, "descriptors with "+asJSON(t, how), s.exec("ls -1 /proc/$$/fd; true", how).Output, "0\n1\n2\n")
		equal(t, "signals with "+asJSON(t, how), s.exec("exec grep -E 'Sig(Blk|Ign)' /proc/self/status", how).Output,
			"SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n")
	}
}
