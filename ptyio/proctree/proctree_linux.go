package proctree

import (
	"os"
	"strconv"
	"strings"
	"sync"
)

// listsChildren is false on kernels built without CONFIG_PROC_CHILDREN.
var listsChildren = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

// Below returns the live descendants of root, parents first.
func Below(root int) []Process {
	if !listsChildren() {
		return Around(root)
	}
	found := childrenOf(root)
	for i := 0; i < len(found); i++ {
		found = append(found, childrenOf(found[i].PID)...)
	}
	return found
}

func childrenOf(parent int) []Process {
	var children []Process
	for _, thread := range ThreadDirs(parent) {
		list, _ := os.ReadFile(thread + "/children")
		for field := range strings.FieldsSeq(string(list)) {
			pid, _ := strconv.Atoi(field)
			// The parent is checked again, as the PID may have been reused since.
			if p, ok := lookup(pid); ok && p.Parent == parent && !p.awaitingReaping {
				children = append(children, p)
			}
		}
	}
	return children
}

// ThreadDirs returns the /proc folder of each thread of a process.
func ThreadDirs(pid int) []string {
	dir := "/proc/" + strconv.Itoa(pid) + "/task/"
	entries, _ := os.ReadDir(dir)
	dirs := make([]string, len(entries))
	for i, entry := range entries {
		dirs[i] = dir + entry.Name()
	}
	return dirs
}

func all() []Process {
	var found []Process
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := lookup(pid); ok {
				found = append(found, p)
			}
		}
	}
	return found
}

func lookup(pid int) (Process, bool) {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return Process{}, false
	}
	// The name stands in parentheses and may itself hold any character.
	stat := string(data)
	open, shut := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[shut+1:])
	if open < 0 || len(fields) < 32 {
		return Process{}, false
	}
	// field takes the numbers of proc_pid_stat(5).
	field := func(n int) int64 {
		value, _ := strconv.ParseInt(fields[n-3], 10, 64)
		return value
	}
	return Process{
		PID:        pid,
		Parent:     int(field(4)),
		Group:      int(field(5)),
		Session:    int(field(6)),
		Foreground: int(field(8)),
		Name:       stat[open+1 : shut],
		Threads:    int(field(20)),
		Running:    fields[0] == "R" || fields[0] == "D",
		Stopped:    fields[0] == "T" || fields[0] == "t",
		started:    uint64(field(22)),
		ignores:    signalSet(field(33)),
		traps:      signalSet(field(34)),
		// A process whose first thread has ended reads as a zombie while the others run.
		awaitingReaping: fields[0] == "Z" && field(20) == 1,
	}, true
}
