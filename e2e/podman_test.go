package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/runtime/cri/critest"
)

// startPodmanCRI stands in for CRI-O, which Debian does not package. It answers from the real store
// that CRI-O shares with podman, so only a test in the guest may call it.
func startPodmanCRI(t *testing.T) (socket string) {
	server := critest.Start(t, critest.Config{
		Name:       "cri-o",
		Version:    "1.34.0",
		StatusInfo: critest.SandboxInfo(guestSandbox),
		Store:      "/var/lib/containers/storage/overlay-images",
		Images:     func() []critest.Image { return podmanImages(t) },
	})

	server.Before("RuntimeService/ListContainers", func() error { return copyPodmanContainers(t.Context(), server) })
	return server.Socket
}

func podmanImages(t *testing.T) []critest.Image {
	rows, err := podmanList(t.Context(), "images")
	if err != nil {
		t.Error(err)
	}

	var images []critest.Image
	for _, row := range rows {
		images = append(images, critest.Image{ID: row.ID, Names: slices.Concat(row.Names, row.RepoDigests)})
	}
	return images
}

func copyPodmanContainers(ctx context.Context, server *critest.Server) error {
	rows, err := podmanList(ctx, "ps", "-a")
	if err != nil {
		return err
	}

	server.RemoveContainers()
	for _, row := range rows {
		named := node.KubeletContainer(row.Names[0])
		server.AddContainer(critest.Container{
			Name:      named.Name,
			Pod:       named.Pod,
			Namespace: named.Namespace,
			ImageID:   row.ImageID,
			Exited:    !strings.EqualFold(row.State, "running"),
		})
	}
	return nil
}

// podmanRow is an image or a container, as podman lists it in JSON.
type podmanRow struct {
	ID, ImageID, State string
	Names, RepoDigests []string
}

func podmanList(ctx context.Context, command ...string) ([]podmanRow, error) {
	output, err := exec.CommandContext(ctx, "podman", append(command, "--format", "json")...).Output()
	if err != nil {
		return nil, fmt.Errorf("podman %s: %w", command[0], err)
	}

	var rows []podmanRow
	err = json.Unmarshal(output, &rows)
	return rows, err
}

func TestInGuestCRIOsStoreConforms(t *testing.T) {
	inGuest(t)

	// One stand-in serves every case, since it keeps nothing of its own.
	socket := startPodmanCRI(t)
	conform(t, guestEngine("podman", 2, func(sh *lab.Shell) { sh.Set("IMGPREP_SOCKET", socket) }))
}
