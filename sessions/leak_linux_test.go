package sessions

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"exec-mcp/config"
	"exec-mcp/internal/secret"
	"exec-mcp/ptyio"
)

// lastingPool is never collected, as a server's is not: its spares would exit unreaped.
var lastingPool = ptyio.NewPool(nil)

func TestRunsLeaveNoGoroutineDescriptorOrZombie(t *testing.T) {
	const callers, runsEach = 6, 100
	for name, terminal := range map[string]*ptyio.Size{"pipe": nil, "pty": {Cols: 80, Rows: 24}} {
		t.Run(name, func(t *testing.T) {
			defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
			before := heldBesideSpares(t)
			var events, announced atomic.Int64
			m := NewManager(config.Exec{MaxSessions: callers, MaxOutput: 1 << 20, MaxTotalOutput: 8 << 20, MaxResult: 1000, Cleanup: time.Hour},
				secret.FromEnviron(nil), func(Event) { events.Add(1) })
			spec := Spec{Pool: lastingPool, Job: ptyio.Spec{
				Dir: "/", Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, Grace: time.Second, Terminal: terminal, OpenStdin: true,
			}}
			var running sync.WaitGroup
			for seed := range uint64(callers) {
				running.Go(func() {
					random := rand.New(rand.NewPCG(seed, 0))
					for range runsEach {
						if runAtRandom(t, m, spec, random) {
							announced.Add(1)
						}
					}
				})
			}
			running.Wait()

			if events.Load() != announced.Load() || len(m.sessions) != 0 || m.live != 0 {
				t.Errorf("%d events for %d exits; %d sessions and %d live remain", events.Load(), announced.Load(), len(m.sessions), m.live)
			}
			for deadline := time.Now().Add(30 * time.Second); heldBesideSpares(t) != before; time.Sleep(10 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("holding %s, from %s", heldBesideSpares(t), before)
				}
			}
		})
	}
}

// runAtRandom takes one command from its start to its removal, and reports
// whether it had an exit to announce.
func runAtRandom(t *testing.T, m *Manager, spec Spec, random *rand.Rand) bool {
	command := []string{"true", "true", "exec sleep 90", "bad folder"}[random.IntN(4)]
	spec.Job.Argv = []string{"/bin/sh", "-c", command}
	if command == "bad folder" {
		spec.Job.Dir = "/no/such/folder"
	}
	s, err := m.Start(spec)
	if (err != nil) != (command == "bad folder") {
		t.Errorf("starting %q: %v", command, err)
	}
	if err != nil {
		return false
	}
	defer s.Remove()
	s.Background()
	s.Named()
	if command == "true" && random.IntN(2) == 0 {
		err = s.Wait(t.Context(), time.Minute, nil)
	} else {
		time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond) // so that some kills cross an exit
		err = s.Kill(t.Context())
	}
	if state := s.State(); err != nil || state.Live() || state.Status == Failed || state.Reason != "" {
		t.Errorf("%q: %s, %v", command, state.Summary(), err)
	}
	return true
}

// heldBesideSpares counts this process's zombies, and its descriptors other than
// the socket and the handle of each live child.
func heldBesideSpares(t *testing.T) string {
	var zombies, live int
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		pids, _ := os.ReadFile(list)
		for pid := range strings.FieldsSeq(string(pids)) {
			if stat, _ := os.ReadFile("/proc/" + pid + "/stat"); strings.Contains(string(stat), ") Z ") {
				zombies++
			} else {
				live++
			}
		}
	}
	descriptors, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%d descriptors and %d zombies", len(descriptors)-2*live, zombies)
}
