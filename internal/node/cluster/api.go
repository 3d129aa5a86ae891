package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // A kubeconfig's auth-provider, as in kubectl.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

const (
	pageSize    = 1000
	pageTimeout = 2 * time.Minute
	maxAttempts = 4
	// maxPage has room for 500 KB in each object. etcd takes three times that, and most have 10 KB.
	maxPage = 512 << 20
)

// apiClient decodes only the fields of Object, in plain JSON. The typed client would double the binary,
// and slow the start of every command.
type apiClient struct {
	http   *http.Client
	server *url.URL
	// pageSize is zero for a list in one piece.
	pageSize int
	// retryPause is the wait after the first failure. Each further one adds as much again.
	retryPause time.Duration
	// rights says what the account must be allowed to do.
	rights string
}

func newAPIClient(kubeconfig, kubeContext string) (*apiClient, error) {
	client, err := connect(kubeconfig, kubeContext)
	if err != nil {
		return nil, hint.Errorf("kubeconfig: %w", err).
			Hint("set KUBECONFIG, or give --kubeconfig and --context, as for kubectl")
	}
	client.rights = "list nodes, and the pods of kube-system"
	return client, nil
}

func connect(kubeconfig, kubeContext string) (*apiClient, error) {
	config, err := loadConfig(kubeconfig, kubeContext)
	if err != nil {
		return nil, err
	}
	config.Timeout = pageTimeout
	config.UserAgent = "imgprep"

	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}

	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	return &apiClient{http: client, server: server, pageSize: pageSize, retryPause: time.Second}, nil
}

func loadConfig(kubeconfig, kubeContext string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: kubeContext}

	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("none was found")
	}
	return config, err
}

// list adds every page of a list to nodes. It decodes one page while the server writes the next.
func (c *apiClient) list(ctx context.Context, path string, nodes *Nodes) error {
	pages := make(chan []byte)
	group, ctx := errgroup.WithContext(ctx)

	group.Go(func() error {
		defer close(pages)
		return c.fetchPages(ctx, path, pages)
	})
	group.Go(func() error {
		for data := range pages {
			var page Object
			if err := json.Unmarshal(data, &page, lenient); err != nil {
				return c.notAList(err)
			}
			nodes.Add(&page)
		}
		return nil
	})
	return group.Wait()
}

// lenient skips the checks of JSON that the API server has made already.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func (c *apiClient) fetchPages(ctx context.Context, path string, pages chan<- []byte) error {
	pageURL := c.server.JoinPath(path)

	var token string
	for {
		pageURL.RawQuery = url.Values{"limit": {strconv.Itoa(c.pageSize)}, "continue": {token}}.Encode()
		data, err := c.getWithRetries(ctx, pageURL)
		if err != nil {
			return err
		}
		if token, err = nextToken(data); err != nil {
			return c.notAList(err)
		}

		select {
		case pages <- data:
		case <-ctx.Done():
			return ctx.Err()
		}
		if token == "" {
			return nil
		}
	}
}

// nextToken reads a page only as far as its metadata, which comes before the items.
func nextToken(page []byte) (string, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(page), lenient)
	if _, err := decoder.ReadToken(); err != nil {
		return "", err
	}

	for decoder.PeekKind() == '"' {
		key, err := decoder.ReadToken()
		if err == nil && key.String() == "metadata" {
			var found metadata
			err = json.UnmarshalDecode(decoder, &found)
			return found.Continue, err
		}
		if err := errors.Join(err, decoder.SkipValue()); err != nil {
			return "", err
		}
	}
	return "", nil
}

func (c *apiClient) notAList(err error) error {
	return c.withHint(fmt.Errorf("the answer of %s is not a Kubernetes list: %w", c.server.Host, err))
}

func (c *apiClient) getWithRetries(ctx context.Context, pageURL *url.URL) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		page, err := c.get(ctx, pageURL)
		if err == nil {
			return page, nil
		}
		if !isTemporary(err) || attempt == maxAttempts {
			return nil, c.withHint(err)
		}

		select {
		case <-time.After(time.Duration(attempt) * c.retryPause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *apiClient) get(ctx context.Context, pageURL *url.URL) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, pageURL.String(), nil)
	if err != nil {
		return nil, err
	}

	resp, err := c.http.Do(req)
	if err != nil {
		// The outer error only repeats the URL.
		return nil, fmt.Errorf("cannot reach the API server at %s: %w", pageURL.Host, errors.Unwrap(err))
	}
	defer resp.Body.Close()

	if resp.StatusCode != http.StatusOK {
		return nil, newRefusal(pageURL.Host, resp)
	}

	page, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxPage))
	if err != nil {
		return nil, fmt.Errorf("cannot read the answer of %s: %w", pageURL.Host, err)
	}
	return page, nil
}

// refusalError is an answer with another status than 200.
type refusalError struct {
	host    string
	status  int
	message string
}

func newRefusal(host string, resp *http.Response) error {
	body := struct {
		Message string `json:"message"`
	}{Message: resp.Status}
	_ = json.UnmarshalRead(resp.Body, &body) // Without a message, the status will do.

	return &refusalError{host: host, status: resp.StatusCode, message: body.Message}
}

func (e *refusalError) Error() string {
	return fmt.Sprintf("the API server at %s refused: %s", e.host, e.message)
}

// statusOf returns the HTTP status of a refusal, and 0 for any other error.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		return refusal.status
	}
	return 0
}

func isTemporary(err error) bool {
	status := statusOf(err)
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

func (c *apiClient) withHint(err error) error {
	switch statusOf(err) {
	case http.StatusUnauthorized, http.StatusForbidden:
		return hint.Wrap(err).Hint("use a context that may %s", c.rights)
	default:
		return hint.Wrap(err).Hint("check that `kubectl get nodes` works with the same kubeconfig and context")
	}
}
