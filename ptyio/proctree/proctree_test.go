package proctree

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"exec-mcp/internal/testenv"
)

// endless is a grace that no test should wait out.
const endless = 80 * time.Second

// lead runs script below a session leader that, like a keeper on macOS, adopts no
// orphans. It returns once script has printed a line. The rest of the output
// ends only when all of script's processes have.
func lead(t *testing.T, script string) (leader int, rest io.Reader) {
	t.Helper()
	output, stdout, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer stdout.Close()
	cmd := exec.Command(testenv.Need(t, "bash"), "-c", `bash -c "$0" & exec sleep 90 >&-`, script)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	cmd.Stdout, cmd.SysProcAttr = stdout, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		output.Close()
	})
	_ = output.SetReadDeadline(time.Now().Add(30 * time.Second))
	reader := bufio.NewReader(output)
	if _, err := reader.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return cmd.Process.Pid, reader
}

func TestEndWithoutASubreaper(t *testing.T) {
	const ownSession = `perl -MPOSIX -e 'setsid; $SIG{TERM} = "IGNORE"; $| = 1; print "ready\n"; sleep 90'`
	for name, c := range map[string]struct {
		script, wantOutput string
		grace              time.Duration
		terminal           bool
	}{
		"children, orphans and groups": {script: `sleep 90 & (sleep 90 &); set -m; sleep 90 & echo; wait`, grace: endless},
		"stopped":                      {script: `sleep 90 & kill -STOP $!; echo; kill -STOP $$`, grace: endless},
		"cleaning up":                  {script: `trap 'sleep .1; echo tidy; exit' TERM; echo; while ((SECONDS < 90)); do sleep .01; done`, wantOutput: "tidy\n", grace: endless},
		"ending only on a hang-up":     {script: `trap '' TERM; echo; exec sleep 90`, grace: endless, terminal: true},
		"forking":                      {script: `trap '' TERM; echo; for i in {1..500}; do (sleep 40 &); sleep .01; done`, grace: 100 * time.Millisecond},
		// Once its parent has gone, only End's memory links it to the job.
		"in another session": {script: ownSession + ` & wait`, grace: 100 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if strings.HasPrefix(c.script, "perl") {
				testenv.Need(t, "perl")
			}
			leader, rest := lead(t, c.script)
			if survivors := End(func() ([]Process, bool) { return Around(leader), true }, c.grace, c.terminal); len(survivors) > 0 {
				t.Errorf("survivors: %v", Names(survivors))
			}
			if output, err := io.ReadAll(rest); err != nil || string(output) != c.wantOutput {
				t.Errorf("output: got %q, %v; want %q and its end", output, err, c.wantOutput)
			}
			if p, ok := lookup(leader); !ok || p.awaitingReaping {
				t.Error("the leader was ended too")
			}
		})
	}
}

func TestHeirToAPIDIsNotSignalled(t *testing.T) {
	leader, _ := lead(t, `echo; exec sleep 90`)
	heirs := Below(leader)
	if len(heirs) != 1 {
		t.Fatalf("below the leader: %v", Names(heirs))
	}
	defer heirs[0].signal(syscall.SIGKILL)
	earlier := heirs[0]
	earlier.started--
	list := []Process{earlier}
	End(func() (found []Process, sure bool) {
		found, list = slices.Clone(list), nil
		return found, true
	}, 0, false)
	earlier.signal(syscall.SIGKILL)

	time.Sleep(50 * time.Millisecond) // no event tells that a signal has not come
	if now, alive := heirs[0].current(); !alive || now.Stopped {
		t.Error("it was signalled in place of the process that had its PID")
	}
}
