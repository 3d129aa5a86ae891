// Package cluster reads the state of every node from the Kubernetes API, or from kubectl's output.
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/imgprep/imgprep/internal/hint"
)

const (
	pageSize    = 250
	pageTimeout = 2 * time.Minute
	maxAttempts = 4
)

// Read lists the nodes and the system pods. An empty kubeconfig or context means kubectl's default.
func Read(ctx context.Context, kubeconfig, kubeContext string) (*Nodes, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: kubeContext}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("none was found")
	}
	var a api
	if err == nil {
		config.Timeout, config.UserAgent = pageTimeout, "imgprep"
		a.client, err = rest.HTTPClientFor(config)
	}
	if err == nil {
		a.base, _, err = rest.DefaultServerUrlFor(config)
	}
	if err != nil {
		return nil, hint.Errorf("kubeconfig: %w", err).Hint("set KUBECONFIG, or give --kubeconfig and --context, as for kubectl")
	}
	nodes := &Nodes{}
	// Other namespaces are the users', and nothing in them is drift.
	for _, path := range []string{"api/v1/nodes", "api/v1/namespaces/kube-system/pods"} {
		for token := ""; ; {
			page, err := a.page(ctx, path, token)
			if err != nil {
				return nil, err
			}
			if nodes.Add(page); page.Metadata.Continue == "" {
				break
			}
			token = page.Metadata.Continue
		}
	}
	// A pod can outlive its node.
	for name, s := range nodes.states {
		if s.Role == "" {
			delete(nodes.states, name)
		}
	}
	return nodes, nil
}

// api decodes only the fields of Object, in plain JSON. The typed client would double the binary,
// and slow the start of every command.
type api struct {
	client *http.Client
	base   *url.URL
}

func (a api) page(ctx context.Context, path, token string) (*Object, error) {
	u := a.base.JoinPath(path)
	u.RawQuery = url.Values{"limit": {strconv.Itoa(pageSize)}, "continue": {token}}.Encode()
	for attempt := 1; ; attempt++ {
		page, code, err := a.get(ctx, u)
		switch {
		case err == nil:
			return page, nil
		case code == http.StatusUnauthorized || code == http.StatusForbidden:
			return nil, hint.Wrap(err).Hint("use a context that may list nodes, and the pods of kube-system")
		case code != http.StatusTooManyRequests && code < 500 || attempt == maxAttempts:
			return nil, hint.Wrap(err).Hint("check that `kubectl get nodes` works with the same kubeconfig and context")
		}
		select {
		case <-time.After(time.Duration(attempt) * time.Second):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (a api) get(ctx context.Context, u *url.URL) (page *Object, code int, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, 0, err
	}
	resp, err := a.client.Do(req)
	if err != nil {
		return nil, 0, fmt.Errorf("cannot reach the API server at %s: %w", u.Host, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		refusal := struct{ Message string }{resp.Status}
		_ = json.NewDecoder(resp.Body).Decode(&refusal) // The status will do.
		return nil, resp.StatusCode, fmt.Errorf("the API server at %s refused: %s", u.Host, refusal.Message)
	}
	page = &Object{}
	if err := json.NewDecoder(resp.Body).Decode(page); err != nil {
		return nil, resp.StatusCode, fmt.Errorf("the answer of %s is not a Kubernetes list: %w", u.Host, err)
	}
	return page, resp.StatusCode, nil
}
