package proctree

import "golang.org/x/sys/unix"

const zombie = 5 // SZOMB in sys/proc.h

// Below returns the live descendants of root, parents first. Orphans go to
// launchd here, so they are found only while they stay in root's session.
func Below(root int) []Process { return Around(root) }

func all() []Process {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	found := make([]Process, len(infos))
	for i := range infos {
		found[i] = fromKinfo(&infos[i])
	}
	return found
}

func lookup(pid int) (Process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Process{}, false
	}
	return fromKinfo(info), true
}

func fromKinfo(info *unix.KinfoProc) Process {
	session, _ := unix.Getsid(int(info.Proc.P_pid))
	return Process{
		PID:             int(info.Proc.P_pid),
		Parent:          int(info.Eproc.Ppid),
		Group:           int(info.Eproc.Pgid),
		Session:         session,
		Foreground:      int(info.Eproc.Tpgid),
		Name:            unix.ByteSliceToString(info.Proc.P_comm[:]),
		started:         uint64(info.Proc.P_starttime.Nano()),
		ignores:         signalSet(info.Proc.P_sigignore),
		traps:           signalSet(info.Proc.P_sigcatch),
		awaitingReaping: info.Proc.P_stat == zombie,
	}
}
