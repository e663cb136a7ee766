package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"exec-mcp/internal/testenv"
)

// serveSSH runs sshd for each connection to a loopback port, with new keys. It
// returns the command that logs in, and the connections as they come.
func serveSSH(t *testing.T) (login []string, connections <-chan net.Conn) {
	sshd, dir := testenv.Need(t, "/usr/sbin/sshd"), t.TempDir()
	hostKey, userKey := filepath.Join(dir, "host"), filepath.Join(dir, "user")
	for _, key := range []string{hostKey, userKey} {
		check(t, exec.Command(testenv.Need(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	}
	if os.Getuid() == 0 { // a root sshd needs it, and only its service makes it
		check(t, os.MkdirAll("/run/sshd", 0o755))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })

	accepted := make(chan net.Conn, 10)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			accepted <- conn
			socket, _ := conn.(*net.TCPConn).File() // without it the login fails
			cmd := exec.Command(sshd, "-i", "-f", os.DevNull, "-h", hostKey, "-o", "AuthorizedKeysFile="+userKey+".pub",
				"-o", "StrictModes=no", "-o", "PermitUserRC=no", "-o", "SetEnv=HOME="+dir)
			cmd.Stdin, cmd.Stdout = socket, socket
			go func() {
				defer conn.Close()
				defer socket.Close()
				_ = cmd.Run()
			}()
		}
	}()
	return []string{
		testenv.Need(t, "ssh"), "-F", os.DevNull, "-i", userKey, "-p", fmt.Sprint(listener.Addr().(*net.TCPAddr).Port),
		"-o", "BatchMode=yes", "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=" + filepath.Join(dir, "known"), "127.0.0.1",
	}, accepted
}

func TestNodeOverSSH(t *testing.T) {
	t.Parallel()
	command, connections := serveSSH(t)
	there := prepare(t, setup{})
	command = append(command, "env", "HOME="+there.home, "EXEC_MCP_RUNTIME_DIR="+filepath.Join(there.home, "run"), binary, "--workdir", there.workdir)
	s := start(t, setup{config: `{nodes: {far: {command: ` + asJSON(t, command) + `}}}`})
	contains(t, s.exec("echo $SSH_CONNECTION; pwd", onFar).Output, "127.0.0.1", there.workdir)

	id := s.exec(`trap '' HUP; trap 'touch ended; exit' TERM; read -p 'name? ' n; echo "[$n]"; sleep 60 & wait`, onFar, args{"pty": true}).SessionID
	contains(t, s.do("submit", id, args{"text": "bob", "waitFor": `\]`}).Output, "[bob]")

	check(t, receive(t, connections, "the connection").(*net.TCPConn).CloseWrite())
	contains(t, s.nextEvent().Reason, "link to node far dropped", "exit 255")
	there.awaitMark("ended")
	equal(t, "over a new connection", s.exec("echo hi", onFar).Output, "hi\n")
}
