package containerd

import (
	"sync"
	"sync/atomic"
)

// sharedSync lets one sync of a file system serve all the layers that wait for one.
type sharedSync struct {
	sync func() error

	// asked counts the calls of wait.
	asked atomic.Int64

	mu sync.Mutex // held during a sync
	// served is how many calls had been made when the last sync began.
	served int64
	// err stays, since the kernel reports a failed write only once, and it may have been any layer's.
	err error
}

// wait returns once all that was written before the call is on disk.
func (s *sharedSync) wait() error {
	call := s.asked.Add(1)

	s.mu.Lock()
	defer s.mu.Unlock()

	if s.served < call && s.err == nil {
		s.served = s.asked.Load()
		s.err = s.sync()
	}
	return s.err
}
