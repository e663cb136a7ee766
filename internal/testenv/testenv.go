// Package testenv finds the outside programs that some tests need.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Need returns the path of program. Without it the test is skipped, or fails
// when CI is set, so that CI never passes by testing less.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Lacks(t, program)
	}
	return path
}

// Lacks ends a test that cannot run without what: a skip, or a failure in CI.
func Lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s", what)
	}
	t.Skipf("needs %s", what)
}
