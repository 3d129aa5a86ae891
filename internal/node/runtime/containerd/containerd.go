// Package containerd loads images through containerd's own API, where its CRI will find them.
//
// A load takes a lease (lease.go), and surveys what the node lacks (survey.go). It writes those blobs
// (write.go), unpacks each layer as it arrives (unpack.go), and makes the names last (records.go).
// Where it can, it writes a layer's files itself (direct.go), even before those of the layers below (stage.go).
//
// containerd's database may outlive the files. A load and a proof (state.go) find that out in the same way
// (inventory.go, examine.go), and the load mends it (repair.go).
package containerd

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"time"

	containers "github.com/containerd/containerd/api/services/containers/v1"
	content "github.com/containerd/containerd/api/services/content/v1"
	diff "github.com/containerd/containerd/api/services/diff/v1"
	images "github.com/containerd/containerd/api/services/images/v1"
	leases "github.com/containerd/containerd/api/services/leases/v1"
	snapshots "github.com/containerd/containerd/api/services/snapshots/v1"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime/cri"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// snapshotterDirPrefix, with a snapshotter's name after it, is that snapshotter's default directory.
const snapshotterDirPrefix = "io.containerd.snapshotter.v1."

// Runtime is a containerd with its CRI plugin.
type Runtime struct {
	*cri.Client
	// snapshotter is the one that CRI starts containers from, and storeDir is its directory.
	snapshotter    string
	storeDir       string
	classes        []runtimeClass
	discardsLayers bool
	// literalSandbox has the further names that the sandbox image needs. See sandbox.go.
	literalSandbox []string
	// examined is what Prove has seen since State. It may be nil.
	examined *inventory
	// pullSettings reads them once.
	pullSettings func() config
	// opened is when this run connected.
	opened time.Time

	containers containers.ContainersClient
	content    content.ContentClient
	diff       diff.DiffClient
	images     images.ImagesClient
	leases     leases.LeasesClient
	snapshots  snapshots.SnapshotsClient
}

// New takes over a CRI connection to containerd.
func New(ctx context.Context, client *cri.Client) (*Runtime, error) {
	storeDir, err := client.Store(ctx)
	if err != nil {
		return nil, err
	}

	live, err := client.Settings(ctx)
	if err != nil {
		return nil, err
	}

	// The daemon's status comes first. Its config files are read only for what the status leaves out.
	name, isNamed := strings.CutPrefix(filepath.Base(storeDir), snapshotterDirPrefix)
	var files config
	if !isNamed || live.SandboxImage == "" {
		files = readConfig(ctx, client.Socket, client.Node.RuntimeVersion)
	}

	// The directory's name is the one place where every containerd tells CRI's snapshotter.
	snapshotter := files.snapshotter
	if isNamed {
		snapshotter = name
	}
	if snapshotter == "" {
		return nil, hint.Errorf("cannot tell which snapshotter containerd's CRI uses for %s", storeDir).
			Hint("run imgprep as root, on the node itself")
	}

	setSandbox(&client.Node, live, files)

	return &Runtime{
		Client:         client,
		snapshotter:    snapshotter,
		storeDir:       storeDir,
		classes:        classesOf(live, snapshotter),
		discardsLayers: live.Containerd.DiscardUnpackedLayers || files.discardsLayers,
		literalSandbox: literalNames(client.Node.RuntimeVersion, files.sandbox),
		pullSettings:   sync.OnceValue(func() config { return pullSettings(ctx, client, live, files) }),
		opened:         time.Now(),

		containers: containers.NewContainersClient(client.Conn),
		content:    content.NewContentClient(client.Conn),
		diff:       diff.NewDiffClient(client.Conn),
		images:     images.NewImagesClient(client.Conn),
		leases:     leases.NewLeasesClient(client.Conn),
		snapshots:  snapshots.NewSnapshotsClient(client.Conn),
	}, nil
}

// setSandbox sets the node's sandbox image from the best source that has it: CRI's status, the
// daemon's configuration, or the release's default.
func setSandbox(info *node.Info, live cri.Settings, files config) {
	if live.SandboxImage != "" {
		info.Sandbox = live.SandboxImage
		return
	}

	info.Sandbox = ref.Full(files.sandbox)
	info.SandboxChanged = files.changed
	info.SandboxAssumed = files.mayBeDeleted
	if info.Sandbox == "" {
		info.AssumeSandbox(release.Containerd, info.RuntimeVersion)
	}
}

// Info implements runtime.Runtime.
func (rt *Runtime) Info() node.Info { return rt.Node }

// Capabilities implements runtime.Runtime.
func (rt *Runtime) Capabilities() node.Capabilities { return rt.Info().Capabilities() }
