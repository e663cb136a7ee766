package sessions

import (
	"testing"
	"testing/synctest"
	"time"

	"exec-mcp/config"
)

const keptFor = 30 * time.Minute

func expiringSession(t *testing.T) *Session {
	t.Helper()
	settings := config.Exec{Cleanup: keptFor, MaxSessions: 1, MaxOutput: 1000, MaxTotalOutput: 1000}
	s, err := NewManager(settings, nil, func(Event) {}).Mirror("far", Label{Command: "true"})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func keptAfter(s *Session, wait time.Duration) bool {
	time.Sleep(wait)
	synctest.Wait()
	return len(s.manager.Select(func(*Session) bool { return true })) == 1
}

func TestSessionExpiresCleanupMsAfterItsLastProcess(t *testing.T) {
	finish := func(s *Session) { s.Update(Update{State: State{Status: Completed}}) }
	leaveChildren := func(s *Session) { s.Update(Update{State: State{Status: Completed, ChildrenRunning: true}}) }
	lose := func(s *Session) { s.Abandon("the link dropped") }
	for name, steps := range map[string][]func(*Session){
		"backgrounded":          {(*Session).Background, finish},
		"ended at the yield":    {finish, (*Session).Background},
		"kept for its log":      {finish, (*Session).Retain},
		"left children running": {leaveChildren, (*Session).Background, finish},
		"lost":                  {(*Session).Background, lose},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := expiringSession(t)
				for i, step := range steps {
					if !keptAfter(s, 2*keptFor) {
						t.Fatalf("it expired before step %d", i)
					}
					step(s)
				}
				if !keptAfter(s, keptFor-time.Millisecond) {
					t.Fatal("it expired early")
				}
				s.Collect() // a poll does not prolong it
				if keptAfter(s, time.Millisecond) {
					t.Fatal("it did not expire")
				}
			})
		})
	}
}

func TestRemovedSessionIsHiddenAtOnceAndForgottenAtItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := expiringSession(t)
		s.Background()
		s.Remove()
		if _, err := s.manager.Get("", s.ID); err == nil {
			t.Error("it can still be reached")
		}
		if !keptAfter(s, 2*keptFor) {
			t.Error("it was forgotten while it ran")
		}
		s.Update(Update{State: State{Status: Killed}})
		if keptAfter(s, 0) {
			t.Error("it was kept after its end")
		}
	})
}
