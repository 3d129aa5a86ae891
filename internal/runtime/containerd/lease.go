package containerd

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"time"

	leases "github.com/containerd/containerd/api/services/leases/v1"
	"google.golang.org/grpc/metadata"

	"github.com/imgprep/imgprep/internal/atomicfile"
)

const (
	ownerLabel = "imgprep/owner"
	leaseLife  = 24 * time.Hour
)

// The lease keeps the garbage collector off blobs that no image refers to yet.
type lease struct {
	rt *Runtime
	id string
}

// owner tells this process from every other that could reach the same containerd.
type owner struct {
	boot, pidSpace string
	pid            int
}

func self() owner {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	pidSpace, _ := os.Readlink("/proc/self/ns/pid")
	return owner{strings.TrimSpace(string(boot)), pidSpace, os.Getpid()}
}

func (o owner) outlives(label string) bool {
	var other owner
	if _, err := fmt.Sscan(label, &other.boot, &other.pidSpace, &other.pid); err != nil || o.boot == "" {
		return false
	}
	return other.boot != o.boot || other.pidSpace == o.pidSpace && !atomicfile.Alive(other.pid)
}

// lease returns a context in which all that is written belongs to a new lease.
func (rt *Runtime) lease(ctx context.Context) (context.Context, lease, error) {
	l, me := lease{rt, "imgprep-" + rand.Text()}, self()
	_, err := rt.leases.Create(ctx, &leases.CreateRequest{ID: l.id, Labels: map[string]string{
		"containerd.io/gc.expire": time.Now().Add(leaseLife).UTC().Format(time.RFC3339),
		ownerLabel:                fmt.Sprintln(me.boot, me.pidSpace, me.pid),
	}})
	return metadata.AppendToOutgoingContext(ctx, "containerd-lease", l.id), l, err
}

// hold adds something that is already there, or may be, to the lease.
func (l lease) hold(ctx context.Context, kind, id string) error {
	_, err := l.rt.leases.AddResource(ctx, &leases.AddResourceRequest{ID: l.id, Resource: &leases.Resource{Type: kind, ID: id}})
	return err
}

// release drops the lease, and those of killed loads, whose blobs this load has used or will never
// need. After a failure it waits for the collector, so that a full disk is free again.
func (l lease) release(ctx context.Context, failed bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	// Each lease expires by itself, so these calls may fail.
	list, _ := l.rt.leases.List(ctx, &leases.ListRequest{Filters: []string{`labels."` + ownerLabel + `"`}})
	me := self()
	for _, other := range list.GetLeases() {
		if me.outlives(other.GetLabels()[ownerLabel]) {
			_, _ = l.rt.leases.Delete(ctx, &leases.DeleteRequest{ID: other.GetID()})
		}
	}
	_, _ = l.rt.leases.Delete(ctx, &leases.DeleteRequest{ID: l.id, Sync: failed})
}
