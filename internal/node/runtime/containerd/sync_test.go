package containerd

import (
	"errors"
	goruntime "runtime"
	"sync"
	"syscall"
	"testing"
)

func TestLayersThatComeDuringASyncShareTheNext(t *testing.T) {
	const latecomers = 20

	var disk sharedSync
	var waiting sync.WaitGroup
	syncs := 0
	disk.sync = func() error {
		if syncs++; syncs > 1 {
			return nil
		}

		for range latecomers {
			waiting.Go(func() { _ = disk.wait() })
		}
		for disk.asked.Load() <= latecomers {
			goruntime.Gosched()
		}
		return nil
	}

	err := disk.wait()
	waiting.Wait()
	if err != nil || syncs != 2 {
		t.Errorf("got %d syncs, and %v", syncs, err)
	}
}

func TestAFailedSyncFailsEveryLaterLayer(t *testing.T) {
	disk := sharedSync{sync: func() error { return syscall.EIO }}
	first := disk.wait()

	disk.sync = func() error { return nil }
	if second := disk.wait(); !errors.Is(first, syscall.EIO) || !errors.Is(second, syscall.EIO) {
		t.Errorf("got %v, and then %v", first, second)
	}
}
