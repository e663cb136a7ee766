// Package e2e tests the built binary through real MCP clients.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
	"time"
)

// patience bounds every wait for something that should happen. It is generous,
// so that a loaded machine fails no test.
const patience = 30 * time.Second

// binary is the server under test. It has the race detector if the tests do.
var binary string

func TestMain(m *testing.M) {
	// The tests mostly wait, so more can run than there are cores. -parallel still wins.
	_ = flag.Set("test.parallel", "8")
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)                      //nolint:errcheck // only a temporary folder
	if err := os.Chmod(dir, 0o755); err != nil { // some tests run it as another user
		return err
	}
	binary = filepath.Join(dir, "exec-mcp")
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", race), "-o", binary, "..").CombinedOutput(); err != nil {
		return fmt.Errorf("building the server: %w\n%s", err, out)
	}
	m.Run()
	return nil
}
