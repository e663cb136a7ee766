package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"exec-mcp/internal/testenv"
)

// standIn is a program that shows how it was built and started.
const standIn = `package main

import "os"

var version string

func main() {
	os.Stdout.WriteString(version)
	for _, arg := range os.Args[1:] {
		os.Stdout.WriteString("|" + arg)
	}
}
`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "HOME="+t.TempDir())
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
	return string(out)
}

func TestRelease(t *testing.T) {
	mcpb, err := filepath.Abs("../../e2e/clients/node_modules/.bin/mcpb")
	check(t, err)
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("docs", 0o700))
	for name, content := range map[string]string{"go.mod": "module standin\n", "main.go": standIn, "LICENSE": ""} {
		check(t, os.WriteFile(name, []byte(content), 0o600))
	}
	check(t, release("1.2.3", ".", []string{runtime.GOOS + "/" + runtime.GOARCH}))
	name := "exec-mcp_1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH

	t.Run("checksums", func(t *testing.T) {
		want := ""
		for _, file := range []string{name + ".tar.gz", name + ".mcpb"} {
			want += fmt.Sprintf("%x  %s\n", sha256.Sum256(read(t, file)), file)
		}
		if got := string(read(t, "checksums.txt")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})

	t.Run("archive", func(t *testing.T) {
		run(t, testenv.Need(t, "tar"), "-xzf", name+".tar.gz")
		if got := run(t, name+"/exec-mcp"); got != "1.2.3" {
			t.Errorf("version is %q", got)
		}
	})

	t.Run("bundle unpacked without run bits", func(t *testing.T) {
		testenv.Need(t, "node")
		dir := filepath.Join(t.TempDir(), "Claude Extensions")
		run(t, testenv.Need(t, mcpb), "unpack", name+".mcpb", dir)
		run(t, mcpb, "validate", dir+"/manifest.json")
		check(t, os.Chmod(dir+"/exec-mcp", 0o644))

		var m struct {
			Server struct {
				Start struct {
					Command string
					Args    []string
				} `json:"mcp_config"`
			}
		}
		check(t, json.Unmarshal(read(t, dir+"/manifest.json"), &m))
		settings := strings.NewReplacer("${__dirname}", dir, "${user_config.folder}", "/my $work", "${user_config.sandbox}", "")
		start := m.Server.Start
		for i, arg := range start.Args {
			start.Args[i] = settings.Replace(arg)
		}
		if got := run(t, start.Command, start.Args...); got != "1.2.3|--workdir=/my $work|--sandbox=" {
			t.Errorf("started as %q", got)
		}
	})
}

func TestVersionMustSuitBundles(t *testing.T) {
	if err := release("abc123", t.TempDir(), []string{"linux/amd64"}); err == nil || !strings.Contains(err.Error(), "1.2.3") {
		t.Errorf("got %v", err)
	}
}
