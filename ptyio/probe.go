package ptyio

import "golang.org/x/sys/unix"

// A Stance is how a job stands towards its input. A later one outranks an earlier.
type Stance int

// The stances.
const (
	Ignoring Stance = iota // no process waits for input
	Unknown                // the system does not tell
	Watching               // one waits for input among other things, or in one of its threads
	Reading                // one can do nothing until it gets input
)

// A Probe is one look at a job.
type Probe struct {
	Stance Stance
	Busy   bool // some process of it is computing

	// The terminal's modes; both false on pipes.
	Raw    bool
	Secret bool // line mode without echo, as for a password
}

// Listening reports whether input would be read at once, as far as can be told.
func (p Probe) Listening() bool { return p.Stance >= Watching || p.Stance == Unknown && p.Raw }

// Probe looks at whether the job is waiting for input.
func (j *Job) Probe() Probe {
	probe := j.Modes()
	if j.Input == nil || j.Input.pending() || j.terminal != nil && j.terminal.hasUnread() {
		return probe
	}
	probe.Stance, probe.Busy = j.stance()
	return probe
}

// Modes is a Probe of the terminal's modes alone.
func (j *Job) Modes() (probe Probe) {
	if j.terminal == nil {
		return probe
	}
	if modes, err := j.terminal.modes(); err == nil {
		probe.Raw = !lineMode(modes)
		probe.Secret = !probe.Raw && modes.Lflag&unix.ECHO == 0
	}
	return probe
}

func (j *Job) hasReader() bool {
	stance, _ := j.stance()
	return stance != Ignoring
}
