package sessions

import (
	"context"
	"io"
	"sync"
)

const (
	// maxViewerLag is how far a viewer may fall behind before it gets a fresh
	// picture in place of what it missed.
	maxViewerLag = 256 << 10
	// pipePicture is about a screenful of a session without a terminal.
	pipePicture = 4000
)

// viewers copies raw output to the people who watch a session.
type viewers struct {
	mu  sync.Mutex // also keeps a picture and the bytes after it in step
	all map[*viewer]bool
}

type viewer struct {
	unsent []byte
	behind bool
}

func (vs *viewers) present() bool {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	return len(vs.all) > 0
}

func (vs *viewers) tee(sink io.Writer, p []byte) (int, error) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	for v := range vs.all {
		if v.behind = v.behind || len(v.unsent)+len(p) > maxViewerLag; !v.behind {
			v.unsent = append(v.unsent, p...)
		}
	}
	return sink.Write(p)
}

// View writes a picture of the session to w and then its raw, unmasked output,
// until the session is done or ctx ends. A slow w holds up nothing else.
func (s *Session) View(ctx context.Context, w io.Writer) error {
	v := &viewer{behind: true}
	s.viewers.mu.Lock()
	if s.viewers.all == nil {
		s.viewers.all = map[*viewer]bool{}
	}
	s.viewers.all[v] = true
	s.viewers.mu.Unlock()
	defer func() {
		s.viewers.mu.Lock()
		defer s.viewers.mu.Unlock()
		delete(s.viewers.all, v)
	}()

	for {
		changed, active := s.changed.wait(), s.activity.wait()
		live := s.State().Live()
		if unsent := s.takeUnsent(v); len(unsent) > 0 {
			if _, err := w.Write(unsent); err != nil {
				return err
			}
		}
		if !live {
			return nil
		}
		select {
		case <-changed:
		case <-active:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *Session) takeUnsent(v *viewer) []byte {
	s.viewers.mu.Lock()
	defer s.viewers.mu.Unlock()
	unsent, behind := v.unsent, v.behind
	*v = viewer{}
	switch {
	case !behind:
		return unsent
	case s.terminal != nil:
		return s.terminal.Redraw()
	}
	return []byte(s.log.Tail(pipePicture))
}
