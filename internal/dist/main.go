// Dist builds the release files: for each platform an archive and a Claude
// Desktop bundle, and one list of checksums. "make dist" runs it from the top
// of the checkout.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// The manifest starts the server through sh, which restores the run bit that
// Claude Desktop on macOS is reported to drop when it unpacks a bundle.
//
//go:embed manifest.json
var manifest string

func main() {
	log.SetFlags(0)
	version := flag.String("version", "", "the release's version, such as 1.2.3")
	out := flag.String("out", "dist", "the folder to write to")
	flag.Parse()
	if err := release(*version, *out, flag.Args()); err != nil {
		log.Fatal("dist: ", err)
	}
}

func release(version, out string, platforms []string) error {
	if !regexp.MustCompile(`^\d+\.\d+\.\d+([-+][\w.+-]+)?$`).MatchString(version) {
		return fmt.Errorf("version %q is not of the form 1.2.3, which bundles need", version)
	}
	if len(platforms) == 0 {
		return errors.New("name a platform, such as linux/amd64")
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		files, err := pack(version, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		for _, f := range files {
			if err := os.WriteFile(filepath.Join(out, f.name), f.data, 0o644); err != nil {
				return err
			}
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(f.data), f.name)
		}
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), sums.Bytes(), 0o644)
}

type file struct {
	name string
	data []byte
}

// pack returns one platform's archive and bundle.
func pack(version, platform string) ([]file, error) {
	goos, goarch, ok := strings.Cut(platform, "/")
	if !ok {
		return nil, errors.New("a platform is written as OS/ARCH")
	}
	stage, err := os.MkdirTemp("", "exec-mcp-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage) //nolint:errcheck // only a temporary folder is at stake

	name := fmt.Sprintf("exec-mcp_%s_%s_%s", version, goos, goarch)
	dir := filepath.Join(stage, name)
	build := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w -X main.version="+version, "-o", dir+"/exec-mcp", ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("go build: %w", err)
	}
	if err := copyDocs(dir); err != nil {
		return nil, err
	}
	var archive, bundle bytes.Buffer
	if err := writeArchive(&archive, stage); err != nil {
		return nil, err
	}
	// A bundle stays flat: "mcpb unpack" fails on an entry for a folder.
	if err := os.RemoveAll(filepath.Join(dir, "docs")); err != nil {
		return nil, err
	}
	filled := strings.NewReplacer("@VERSION@", version, "@OS@", goos).Replace(manifest)
	if err := os.WriteFile(filepath.Join(dir, "manifest.json"), []byte(filled), 0o644); err != nil {
		return nil, err
	}
	if err := writeBundle(&bundle, dir); err != nil {
		return nil, err
	}
	return []file{{name + ".tar.gz", archive.Bytes()}, {name + ".mcpb", bundle.Bytes()}}, nil
}

func copyDocs(dir string) error {
	pages, err := filepath.Glob("*.md")
	if err != nil {
		return err
	}
	for _, name := range append(pages, "LICENSE") {
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return err
		}
	}
	return os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")) // the README links to them
}

func writeArchive(w io.Writer, dir string) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), compressed.Close())
}

func writeBundle(w io.Writer, dir string) error {
	bundle := zip.NewWriter(w)
	return errors.Join(bundle.AddFS(os.DirFS(dir)), bundle.Close())
}
