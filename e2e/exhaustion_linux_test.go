package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"exec-mcp/internal/testenv"
)

// exhaust starts sessions until one is refused in the words of wants. Those
// that started must work, and ending them must make room again.
func exhaust(s *server, kind args, wants ...string) {
	s.t.Helper()
	call := merge(args{"command": `read a; echo "got $a"`, "background": true}, []args{kind})
	var ids []string
	for {
		r, err := s.try(s.t.Context(), "exec", call)
		check(s.t, err)
		if r.IsError {
			contains(s.t, r.Text, wants...)
			break
		}
		if ids = append(ids, r.SessionID); len(ids) > 30 {
			s.t.Fatal("nothing ran out")
		}
	}
	if len(ids) == 0 {
		s.t.Fatal("nothing started")
	}
	equal(s.t, "listed", len(s.do("list", "").Sessions), len(ids))
	equal(s.t, "kill", s.do("kill", ids[0]).Status, "killed")
	for _, id := range ids[1:] {
		s.do("submit", id, args{"text": id})
		contains(s.t, s.finish(id).Output, "got "+id)
	}
	s.awaitRest()
	equal(s.t, "afterwards", s.exec("echo hi", kind).Output, "hi\n")
}

func TestPassingMaxSessionsHarmsNoOther(t *testing.T) {
	t.Parallel()
	exhaust(start(t, setup{config: `{tools: {exec: {maxSessions: 3}}}`}), nil, "3 commands", "maxSessions", "kill")
}

func TestRunningOutOfDescriptorsHarmsNoOther(t *testing.T) {
	onPipeAndTerminal(t, func(t *testing.T, pty args) {
		for limit := 40; limit < 44; limit++ { // each runs out at another step of a start
			s := start(t, setup{argv: []string{"sh", "-c", fmt.Sprintf(`ulimit -n %d; exec "$0"`, limit), binary}})
			exhaust(s, pty, "out of file descriptors", "ulimit -n")
		}
	})
}

func TestRunningOutOfTerminalsHarmsNoOther(t *testing.T) {
	t.Parallel()
	// The server gets terminals of its own, so the machine's are not touched.
	private := []string{testenv.Need(t, "unshare"), "--map-root-user", "--mount", "sh", "-c",
		`mount -t devpts -o newinstance,max=3,ptmxmode=666 devpts /dev/pts && mount --bind /dev/pts/ptmx /dev/ptmx && exec "$0"`}
	if exec.Command(private[0], append(private[1:], "true")...).Run() != nil {
		testenv.Lacks(t, "user namespaces")
	}
	exhaust(start(t, setup{argv: append(private, binary)}), args{"pty": true}, "no terminal could be opened", "leave out pty")
}

func TestClientThatStopsReadingIsNoLongerRead(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{config: `{tools: {exec: {pendingMaxOutputChars: 500000}}}`}, nil)
	id := w.call("exec", args{"command": "seq 20000; sleep 90", "waitFor": "^20000\n"}).SessionID

	// Each answer is over 200 kB. The padding fills the pipe soon after the server stops reading.
	const requests = 2000
	stdin := w.stdin.(interface{ SetWriteDeadline(time.Time) error })
	sent := 0
	for ; sent < requests; sent++ {
		check(t, stdin.SetWriteDeadline(time.Now().Add(time.Second)))
		_, err := fmt.Fprintf(w.stdin, `{"jsonrpc":"2.0","id":"%d","method":"tools/call","params":{"name":"process",`+
			`"arguments":{"action":"log","sessionId":%q,"offset":0}}}%s`+"\n", sent, id, strings.Repeat(" ", 3000))
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		check(t, err)
	}
	if sent > requests/4 {
		t.Fatalf("the server took %d requests from a client that reads nothing", sent)
	}
	for range sent {
		contains(t, string(receive(t, w.lines, "an answer")), `\n20000\n`)
	}
}

func TestEndOfInputIsNoticedWhileTheOutputIsFull(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{}, nil)
	for range 100 { // more answers than a pipe holds
		w.send("tools/list", nil)
	}
	check(t, w.stdin.Close())
	receive(t, w.exited, "the server to exit")
}
