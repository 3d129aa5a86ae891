// Command operator runs in the guest's cluster. It starts a pod from the image that its argument names, as real
// operators do.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"time"

	"k8s.io/client-go/rest"
)

const workerPod = `{
  "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "worker"},
  "spec": {"tolerations": [{"operator": "Exists"}], "containers": [{"name": "main", "image": %q}]}
}`

func main() {
	image := flag.String("worker-image", "", "the image of the pod to start")
	flag.Parse()

	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}

	for {
		if err := ensureWorker(context.Background(), config, *image); err != nil {
			log.Print(err)
		}
		time.Sleep(5 * time.Second)
	}
}

func ensureWorker(ctx context.Context, config *rest.Config, image string) error {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}

	pod := strings.NewReader(fmt.Sprintf(workerPod, image))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, config.Host+"/api/v1/namespaces/default/pods", pod)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")

	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	if response.StatusCode == http.StatusCreated || response.StatusCode == http.StatusConflict {
		return nil
	}
	body, _ := io.ReadAll(response.Body)
	return fmt.Errorf("%s: %s", response.Status, body)
}
