package cri

import (
	"context"
	"encoding/json"

	api "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/imgprep/imgprep/internal/ref"
)

// Sandbox returns the sandbox image from the runtime's status, or "" if that does not have it.
func (c *Client) Sandbox(ctx context.Context) (string, error) {
	answer, err := c.runtime.Status(ctx, &api.StatusRequest{Verbose: true})
	if err != nil {
		return "", c.Explain(err)
	}
	return sandboxImageIn(answer.GetInfo()), nil
}

// sandboxImageIn reads the verbose part of a status, whose form is each runtime's own.
func sandboxImageIn(verbose map[string]string) string {
	var config struct{ SandboxImage string }
	if err := json.Unmarshal([]byte(verbose["config"]), &config); err != nil {
		return ""
	}
	return ref.Full(config.SandboxImage)
}

// Store returns the directory that the runtime unpacks images in, or "" if it tells none.
func (c *Client) Store(ctx context.Context) (string, error) {
	answer, err := c.images.ImageFsInfo(ctx, &api.ImageFsInfoRequest{})
	if err != nil {
		return "", c.Explain(err)
	}

	filesystems := answer.GetImageFilesystems()
	if len(filesystems) == 0 {
		return "", nil
	}
	return filesystems[0].GetFsId().GetMountpoint(), nil
}
