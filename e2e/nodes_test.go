package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// runNode ends a node's script. The node has a runtime folder of its own, as on
// another machine, and notes its pid.
const runNode = `echo $$ > ~/node.pid; EXEC_MCP_RUNTIME_DIR=~/node-run exec "$0" --config ~/node.json5`

var onFar = args{"node": "far"}

// nodeSetup is a server with one node, far, which a shell script starts. Here
// and there are the members of their configs.
func nodeSetup(t *testing.T, here, there, script string) setup {
	command := asJSON(t, []string{"sh", "-c", script, binary})
	return setup{config: `{nodes: {far: {command: ` + command + `}}, ` + here + `}`, files: map[string]string{"node.json5": "{" + there + "}"}}
}

// signalNode signals the process that runNode started.
func (p *process) signalNode(signal syscall.Signal) {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.home, "node.pid"))
	check(p.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || pid <= 1 {
		p.t.Fatalf("the node's pid is %q", text)
	}
	check(p.t, syscall.Kill(pid, signal))
}

func (p *process) awaitMark(name string) {
	p.t.Helper()
	eventually(p.t, name+" appears", func() bool {
		_, err := os.Stat(filepath.Join(p.workdir, name))
		return err == nil
	})
}

func TestRemoteSessionIsListedScopedAndPolledLikeALocalOne(t *testing.T) {
	t.Parallel()
	server := start(t, nodeSetup(t, "", "", runNode))
	s, other := server.as("a"), server.as("b")
	started := s.exec("read a; echo got $a", onFar, args{"yieldMs": longMs})
	id := started.SessionID

	listed := s.do("list", "").Sessions
	equal(t, "list", []any{len(listed), listed[0].Node, listed[0].PID, listed[0].AtPrompt}, []any{1, "far", started.PID, true})
	equal(t, "another agent's list", len(other.do("list", "").Sessions), 0)
	other.refused("process", args{"action": "kill", "sessionId": id}, "no session")
	ps, _ := s.run("ps")
	contains(t, ps, id, "far", "running")
	output, code := s.run("drain", "--timeout", "10ms")
	equal(t, "drain's exit code", code, 1)
	contains(t, output, id)
	eventually(t, "the server resumes", func() bool {
		ps, _ := s.run("ps")
		return !strings.Contains(ps, "draining")
	})

	s.do("submit", id, args{"text": "y"})
	event := s.nextEvent()
	equal(t, "event", []string{event.SessionID, event.Node, event.Tail}, []string{id, "far", "got y\n"})
	unrelated := other.do("poll", "")
	equal(t, "another agent's poll", []any{unrelated.SessionID, len(unrelated.Events)}, []any{"", 0})
	exit := s.do("poll", "", args{"timeout": longMs})
	equal(t, "poll for any", []string{exit.SessionID, exit.Node, exit.Status, exit.Output}, []string{id, "far", "completed", "got y\n"})

	_, code = s.run("drain")
	equal(t, "drain's exit code", code, 0)
	s.refused("exec", args{"command": "true", "node": "far"}, "draining")
}

func TestCancelledRemoteCommandCountsUntilItHasEnded(t *testing.T) {
	t.Parallel()
	const patient = `tools: {exec: {killGraceMs: 30000}}`
	w := dial(t, nodeSetup(t, patient, patient, runNode), nil)
	id := w.sendCall("exec", args{
		"node": "far", "yieldMs": longMs,
		"command": `trap 'touch stopping; until test -e go; do sleep 0.02; done; exit' TERM; touch up; sleep 60 & wait`,
	})
	w.awaitMark("up")
	w.notify("notifications/cancelled", args{"requestId": id})
	w.awaitMark("stopping")
	_, code := w.run("drain", "--timeout", "200ms")
	equal(t, "drain's exit code during the grace", code, 1)
	w.write("work/go", "")
	_, code = w.run("drain")
	equal(t, "drain's exit code after it", code, 0)
	equal(t, "sessions", len(w.call("process", args{"action": "list"}).Sessions), 0)
}

func TestNodeWorksAfterABanner(t *testing.T) {
	t.Parallel()
	for _, banner := range []string{`echo Welcome; echo Beware >&2`, `printf '\033]0;title\007no newline'`, `echo '{"motd": 1}'; seq 100000`} {
		equal(t, banner, start(t, nodeSetup(t, "", "", banner+"; "+runNode)).exec("echo hi", onFar).Output, "hi\n")
	}
}

func TestUnreachableNodeIsExplained(t *testing.T) {
	t.Parallel()
	for script, wants := range map[string][]string{
		"exec no-such-program":                        {"exit 127", "no-such-program", "not found"},
		"echo Account expired; echo Bye >&2; exit 3":  {"exit 3", "Account expired", "Bye"},
		"echo Welcome to the echo service; exec cat":  {"not exec-mcp", "Welcome to the echo service"},
		`echo "{typo: 1}" > ~/node.json5; ` + runNode: {"typo"},
	} {
		s := start(t, nodeSetup(t, "", "", script))
		s.refused("exec", args{"command": "true", "node": "far"}, append(wants, "node far could not be reached")...)
		s.refused("exec", args{"command": "true", "node": "near"}, "unknown node", "far")
	}
}

func TestHangingNodeBlocksNoLocalCall(t *testing.T) {
	t.Parallel()
	w := dial(t, nodeSetup(t, "", "", `trap 'touch stopped; exit' TERM; printf 'Password: '; touch up; sleep 60 & wait`), nil)
	id := w.sendCall("exec", args{"command": "true", "node": "far"})
	w.awaitMark("up")
	equal(t, "a local command", w.call("exec", args{"command": "echo hi"}).Output, "hi\n")
	equal(t, "list fails", w.call("process", args{"action": "list"}).IsError, false)
	response, _ := w.await(id)
	contains(t, w.resultOf(response).Text, "did not answer", "Password:")
	w.awaitMark("stopped")
}

func TestDyingNodeFailsItsSessionsAndIsReconnected(t *testing.T) {
	t.Parallel()
	with := nodeSetup(t, "", "", "echo Last words $LINK_TOKEN >&2; "+runNode)
	with.env = []string{"LINK_TOKEN=abc-123-def"}
	s := start(t, with)
	id := s.exec(`trap 'touch ended; exit' TERM; echo up; sleep 60 & wait`, onFar, args{"waitFor": "up"}).SessionID
	failed := make(chan result, 1)
	go func() {
		r, _ := s.try(t.Context(), "exec", args{"command": "echo x >> ran; touch up; sleep 60", "node": "far", "yieldMs": longMs})
		failed <- r
	}()
	s.awaitMark("up")
	s.signalNode(syscall.SIGKILL)

	contains(t, receive(t, failed, "the call").Text, "link to node far dropped", "SIGKILL", "Last words", "not sent again")
	event := s.nextEvent()
	equal(t, "event", []string{event.SessionID, event.Status}, []string{id, "failed"})
	contains(t, event.Reason, "link to node far dropped", "[masked:LINK_TOKEN]")
	s.awaitMark("ended")
	listed := s.do("list", "").Sessions
	equal(t, "list", []any{len(listed), listed[0].Status}, []any{1, "failed"})

	equal(t, "runs, seen over a new link", s.exec("cat ran", onFar).Output, "x\n")
	for _, action := range []string{"poll", "log", "kill"} {
		equal(t, action, s.do(action, id).Reason, event.Reason)
	}
	s.refused("process", args{"action": "write", "sessionId": id, "data": "x"}, "has ended")
	s.refused("process", args{"action": "screen", "sessionId": id})
	equal(t, "cleared", s.do("clear", id).Removed, true)
}

func TestStalledNodeHoldsUpNeitherListNorRemove(t *testing.T) {
	t.Parallel()
	s := start(t, nodeSetup(t, "", "", runNode))
	id := s.exec(`trap 'touch ended; exit' TERM; echo up; sleep 60 & wait`, onFar, args{"waitFor": "up"}).SessionID
	s.signalNode(syscall.SIGSTOP)
	equal(t, "status", s.do("list", "").Sessions[0].Status, "running")
	equal(t, "remove", s.do("remove", id).Status, "killed")
	equal(t, "sessions", len(s.do("list", "").Sessions), 0)
	s.signalNode(syscall.SIGCONT)
	s.awaitMark("ended")
}

func TestSharedConfigDoesNotLoop(t *testing.T) {
	t.Parallel()
	with := nodeSetup(t, `tools: {exec: {node: "far"}}`, "", `echo x >> links; exec "$0" --config ~/config.json5`)
	s := start(t, with)
	r := s.exec("cat links")
	equal(t, "node and links", []string{r.Node, r.Output}, []string{"far", "x\n"})
	equal(t, "node of host gateway", s.exec("true", args{"host": "gateway"}).Node, "")
}

func TestInputKeepsItsOrderThroughALink(t *testing.T) {
	t.Parallel()
	w := dial(t, setup{viaNode: true}, nil)
	id := w.call("exec", args{"command": "cat", "background": true}).SessionID
	var want strings.Builder
	for i := range 200 { // few enough for their results to fit in a pipe
		fmt.Fprintln(&want, i)
		w.sendCall("process", args{"action": "write", "sessionId": id, "data": fmt.Sprintln(i)})
	}
	equal(t, "output", w.call("process", args{"action": "write", "sessionId": id, "eof": true, "timeout": longMs}).Output, want.String())
}

func TestLargeInputPassesThroughALink(t *testing.T) {
	t.Parallel()
	input := strings.Repeat(`<a>&\u003c "é"\`, 1<<16)
	s := start(t, setup{viaNode: true})
	r := s.exec("sha256sum || shasum -a 256", args{"stdin": input, "yieldMs": longMs})
	contains(t, r.Output, fmt.Sprintf("%x", sha256.Sum256([]byte(input))))
}
