package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"exec-mcp/ptyio/proctree"
)

// ownProcesses returns the /proc folders of a server and then of its helpers:
// the processes below it that run the same program. Commands are left out.
func ownProcesses(c *client) []string {
	own := []string{fmt.Sprint("/proc/", c.cmd.Process.Pid)}
	program := must(os.Stat(own[0] + "/exe"))
	for _, p := range proctree.Below(c.cmd.Process.Pid) {
		dir := fmt.Sprint("/proc/", p.PID)
		if info, err := os.Stat(dir + "/exe"); err == nil && os.SameFile(info, program) {
			own = append(own, dir)
		}
	}
	return own
}

// memory sums PSS, in which a shared page counts once in all.
func memory(processes []string) (size int) {
	for _, dir := range processes {
		size += numberAfter("\nPss:", dir+"/smaps_rollup") << 10
	}
	return size
}

// peakMemory is the kernel's high-water mark of the server's RSS, which misses no spike, plus its helpers' PSS now.
func peakMemory(c *client) int {
	own := ownProcesses(c)
	return numberAfter("\nVmHWM:", own[0]+"/status")<<10 + memory(own[1:])
}

// cpuTime sums the scheduler's nanoseconds: clock ticks would round 500 small shares down to nothing.
func cpuTime(processes []string) (total time.Duration) {
	for _, dir := range processes {
		for _, file := range must(filepath.Glob(dir + "/task/*/schedstat")) {
			total += time.Duration(numberAfter("", file))
		}
	}
	expect(total > 0, "the kernel keeps no schedstat")
	return total
}

func numberAfter(label, file string) (n int) {
	_, after, _ := strings.Cut(string(must(os.ReadFile(file))), label)
	_, err := fmt.Sscan(after, &n)
	expect(err == nil, "no %q in %s", label, file)
	return n
}
