// Package cluster reads the state of every node from the Kubernetes API, or from kubectl's output.
package cluster

import (
	"context"

	"github.com/imgprep/imgprep/internal/hint"
)

const (
	nodesPath = "api/v1/nodes"
	// Other namespaces are the users', and nothing in them is drift.
	systemPodsPath = "api/v1/namespaces/kube-system/pods"
)

// Read lists the nodes and the system pods. An empty kubeconfig or context means kubectl's default.
func Read(ctx context.Context, kubeconfig, kubeContext string) (*Nodes, error) {
	api, err := newAPIClient(kubeconfig, kubeContext)
	if err != nil {
		return nil, hint.Errorf("kubeconfig: %w", err).
			Hint("set KUBECONFIG, or give --kubeconfig and --context, as for kubectl")
	}

	nodes := &Nodes{}
	for _, path := range []string{nodesPath, systemPodsPath} {
		if err := api.list(ctx, path, nodes); err != nil {
			return nil, err
		}
	}

	// A pod can outlive its node.
	nodes.dropUnlisted()
	return nodes, nil
}
