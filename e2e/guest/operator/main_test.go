package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"
)

func TestEnsureWorker(t *testing.T) {
	const image = "quay.io/lab/worker:1"

	for status, isError := range map[int]bool{
		http.StatusCreated: false, http.StatusConflict: false, http.StatusForbidden: true,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var pod struct {
				Spec struct{ Containers []struct{ Image string } }
			}
			if err := json.NewDecoder(r.Body).Decode(&pod); err != nil || pod.Spec.Containers[0].Image != image {
				t.Errorf("got the pod %+v (%v)", pod, err)
			}
			w.WriteHeader(status)
		}))
		t.Cleanup(server.Close)

		if err := ensureWorker(t.Context(), &rest.Config{Host: server.URL}, image); (err != nil) != isError {
			t.Errorf("status %d gives %v", status, err)
		}
	}
}
