package ptyio

import (
	"bufio"
	"io"
	"os"
	"testing"
	"time"

	"exec-mcp/internal/testenv"
	"exec-mcp/ptyio/keeper"
)

// A dying server closes a job's input and its keeper's socket in any order, so
// the shell may seem to have ended by itself.
func TestDaemonEndsIfTheServerNeverHeardOfTheExit(t *testing.T) {
	testenv.Need(t, "setsid")
	job, err := NewPool(nil).Start(Spec{
		Argv: []string{"/bin/sh", "-c", `setsid -f sh -c 'echo detached; exec sleep 90'; cat`},
		Dir:  "/", Env: []string{"PATH=" + os.Getenv("PATH")}, OpenStdin: true, Grace: time.Second,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer job.closeFiles()
	_ = job.output.file.SetReadDeadline(time.Now().Add(30 * time.Second))
	output := bufio.NewReader(job.output.file)
	if _, err := output.ReadString('\n'); err != nil {
		t.Fatal(err)
	}

	job.closeInput()
	for report := (keeper.Report{}); !report.Done; {
		if err := job.helper.conn.Receive(&report); err != nil {
			t.Fatal(err)
		}
	}
	job.helper.dismiss()
	if _, err := io.ReadAll(output); err != nil {
		t.Errorf("the daemon still holds the output: %v", err)
	}
}
