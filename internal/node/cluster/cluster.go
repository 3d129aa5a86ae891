// Package cluster reads the state of every node from the Kubernetes API, or from kubectl's output.
package cluster

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/imgprep/imgprep/internal/node"
)

const (
	nodesPath     = "api/v1/nodes"
	allPodsPath   = "api/v1/pods"
	configMapPath = "api/v1/namespaces/kube-system/configmaps/kubeadm-config"
)

// Query says which cluster to read, and which of its pods.
type Query struct {
	// An empty Kubeconfig or Context means kubectl's default.
	Kubeconfig, Context string
	// Namespaces are read beside kube-system. One that the account may not list is a doubt.
	Namespaces []string
	// Everywhere reads all namespaces. It is a doubt too if the account may not.
	Everywhere bool
	// needsAll makes that doubt an error.
	needsAll bool
}

// Read lists the nodes and their pods.
func Read(ctx context.Context, query Query) (*Nodes, error) {
	api, err := newAPIClient(query.Kubeconfig, query.Context)
	if err != nil {
		return nil, err
	}
	return readAgainIfExpired(ctx, api, query)
}

// ReadAll lists the nodes with every pod, and returns the data of the kubeadm-config ConfigMap if there is one.
func ReadAll(ctx context.Context, kubeconfig, kubeContext string) (*Nodes, map[string]string, error) {
	api, err := newAPIClient(kubeconfig, kubeContext)
	if err != nil {
		return nil, nil, err
	}
	api.rights = "list nodes and all pods, and get the ConfigMap kubeadm-config in kube-system"

	nodes, err := readAgainIfExpired(ctx, api, Query{Everywhere: true, needsAll: true})
	if err != nil {
		return nil, nil, err
	}

	var configMap struct {
		Data map[string]string `json:"data"`
	}
	data, err := api.getWithRetries(ctx, api.server.JoinPath(configMapPath))
	if statusOf(err) == http.StatusNotFound {
		return nodes, nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &configMap, lenient)
	}
	return nodes, configMap.Data, err
}

func readAgainIfExpired(ctx context.Context, api *apiClient, query Query) (nodes *Nodes, err error) {
	// A list expires, with status 410, if etcd is compacted between its pages. client-go's pager then asks for it
	// in one piece. That comes last here, since a large cluster's is above maxPage.
	for _, size := range []int{pageSize, pageSize, 0} {
		api.pageSize = size
		if nodes, err = readFrom(ctx, api, query); statusOf(err) != http.StatusGone {
			break
		}
	}
	return nodes, err
}

func readFrom(ctx context.Context, api *apiClient, query Query) (*Nodes, error) {
	nodes := &Nodes{}
	if err := api.list(ctx, nodesPath, nodes); err != nil {
		return nil, err
	}
	if err := nodes.readPods(ctx, api, query); err != nil {
		return nil, err
	}

	// A pod can outlive its node.
	nodes.dropUnlisted()
	return nodes, nil
}

func (n *Nodes) readPods(ctx context.Context, api *apiClient, query Query) error {
	if query.Everywhere {
		if err := api.list(ctx, allPodsPath, n); query.needsAll || !isClosed(err) {
			return err
		}
	}

	if err := api.list(ctx, podsPath(node.SystemNamespace), n); err != nil {
		return err
	}

	var refused []string
	for _, namespace := range query.Namespaces {
		if namespace == node.SystemNamespace || !isNamespace(namespace) {
			continue
		}

		err := api.list(ctx, podsPath(namespace), n)
		if isClosed(err) {
			refused = append(refused, namespace)
		} else if err != nil {
			return err
		}
	}

	if query.Everywhere {
		refused = slices.Insert(refused, 0, "all namespaces")
	}
	if len(refused) > 0 {
		n.doubtPodsIn(refused)
	}
	return nil
}

func (n *Nodes) doubtPodsIn(namespaces []string) {
	for _, state := range n.states {
		state.Doubts = append(state.Doubts, node.Doubt{
			Message:  "some pods were not read, and may run images that are not in the image list",
			Evidence: "this account may not list pods in " + strings.Join(namespaces, ", nor in "),
			Fix:      "let it list them; docs/ci.md has the RBAC for that",
		})
	}
}

func podsPath(namespace string) string { return "api/v1/namespaces/" + namespace + "/pods" }

// isNamespace keeps a manifest's placeholder, or a path, out of a URL.
func isNamespace(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

// isClosed is true if the account may not read a path, or a proxy does not pass it on.
func isClosed(err error) bool {
	status := statusOf(err)
	return status == http.StatusForbidden || status == http.StatusNotFound
}
