package shell

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"exec-mcp/ptyio"
)

const (
	// loginWait is what a broken rc file may cost the first command.
	loginWait = 3 * time.Second
	// loginGrace is short: an interactive shell ignores SIGTERM anyway.
	loginGrace = 100 * time.Millisecond
	// maxLoginOutput bounds an rc file that prints without end.
	maxLoginOutput = 4 << 20

	// The marks set the variables apart from whatever the rc files print.
	loginMark   = "exec-mcp-environment"
	printMark   = `printf '\0%s\0' ` + loginMark
	loginScript = printMark + "; /usr/bin/env -0; " + printMark
)

// Login asks the user's login shell, or else fallback, for its variables. The
// shell is interactive, since most .bashrc files stop early in one that is not.
func Login(pool *ptyio.Pool, server Vars, fallback string) (Vars, error) {
	path := cmp.Or(server["SHELL"], fallback)
	job, err := pool.Start(ptyio.Spec{
		Argv:  []string{path, "-i", "-l", "-c", loginScript},
		Dir:   cmp.Or(server["HOME"], "/"),
		Env:   server.List(),
		Grace: loginGrace,
	})
	if err != nil {
		return nil, err
	}
	defer job.Stop()

	exited := make(chan string, 1)
	var printed boundedBuffer
	job.CopyOutput(&printed)
	report := sync.OnceFunc(func() { exited <- printed.String() })
	go job.Run(func(ptyio.Status) { report() })
	select {
	case printed := <-exited:
		parts := strings.Split(printed, "\x00"+loginMark+"\x00")
		if len(parts) != 3 {
			return nil, errors.New(path + " ended without printing its variables")
		}
		return Parse(strings.Split(parts[1], "\x00")), nil
	case <-time.After(loginWait):
		return nil, fmt.Errorf("%s did not start within %s", path, loginWait)
	}
}

// A boundedBuffer is read while processes that the shell left may still write.
type boundedBuffer struct {
	mu   sync.Mutex
	data []byte
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.data) < maxLoginOutput {
		b.data = append(b.data, p...)
	}
	return len(p), nil
}

func (b *boundedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.data)
}
