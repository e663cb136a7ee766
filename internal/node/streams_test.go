package node

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"exec-mcp/ptyio"
)

func TestOutboxDeliversMoreThanAnInputHolds(t *testing.T) {
	const size = ptyio.MaxUnreadInput + 3*pieceSize
	job, err := ptyio.NewPool(nil).Start(ptyio.Spec{
		Argv: []string{"/bin/sh", "-c", "head -n 1 | wc -c"}, Env: []string{"PATH=/usr/bin:/bin"}, Dir: "/", OpenStdin: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	link := newLink("far")
	defer link.drop("the test is over")
	requests := newOutbox(link)
	go requests.deliver(job.Input)
	if _, err := requests.Write([]byte(strings.Repeat("x", size-1) + "\n")); err != nil {
		t.Fatal(err)
	}
	var output strings.Builder
	job.CopyOutput(&output)
	job.Run(func(ptyio.Status) {})
	if got := strings.TrimSpace(output.String()); got != fmt.Sprint(size) {
		t.Errorf("the command counted %q bytes, want %d", got, size)
	}
}

func TestPlainJSONKeepsTheTextAndAddsNothingForHTML(t *testing.T) {
	piece := rapid.SampledFrom([]string{"<", ">", "&", `\`, "u003c", "u0026", "a"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		encoded, _ := json.Marshal(text)
		if got, want := plainJSON.Replace(string(encoded)), fmt.Sprintf("%q", text); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
