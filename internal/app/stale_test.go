package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/input"
)

const versionedConfig = "{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration, kubernetesVersion: v1.34.3}"

// lockedWorld has a lock of a config and a pod, and no project file.
func lockedWorld(t *testing.T) *world {
	w := newWorld(t)
	w.write("kubeadm.yaml", versionedConfig)
	w.write("more.txt", proxy)
	w.withPod(shortPod)
	w.lock(LockOptions{PlanOptions: w.options("config: kubeadm.yaml, manifests: pod.yaml, images-from: more.txt")})
	return w
}

func TestALockGoesStaleBesideWhicheverInputsArePresent(t *testing.T) {
	inputs := []string{"kubeadm.yaml", "pod.yaml", "more.txt"}

	for present := range 1 << len(inputs) {
		w := lockedWorld(t)
		for i, path := range inputs {
			if present&(1<<i) == 0 {
				w.check(os.Remove(path))
			}
		}

		bare := PackOptions{PlanOptions: w.options(""), Output: bundle.DefaultName}
		w.pack(bare)
		if !strings.Contains(w.read(bundle.DefaultName), w.read(lock.FileName)) {
			t.Errorf("with the inputs %03b, the bundle has another lock", present)
		}

		if input.Exists("pod.yaml") {
			w.write("pod.yaml", strings.Replace(shortPod, "short:1", "short:2", 1))
			_, err := w.app.Pack(t.Context(), bare)
			w.wantFailedCheck(err, "no longer matches")
			asWorker := VerdictOptions{PlanOptions: w.options("role: worker")}
			_, err = w.app.Check(t.Context(), CheckOptions{VerdictOptions: asWorker})
			w.wantFailedCheck(err, "no longer matches")

			w.write("pod.yaml", alwaysPod)
			if entry, _ := w.pack(bare).Lock.Find(addOn); len(entry.PulledAlwaysBy) == 0 {
				t.Errorf("with the inputs %03b, the pull policy is lost", present)
			}
		}
	}
}

func TestALockGoesStaleWithItsConfigsVersion(t *testing.T) {
	w := lockedWorld(t)
	w.write("kubeadm.yaml", strings.Replace(versionedConfig, kubernetes, "v1.34.2", 1))

	_, err := w.app.Pack(t.Context(), PackOptions{PlanOptions: w.options(""), Output: bundle.DefaultName})
	w.wantFailedCheck(err, "no longer matches")
}

func TestPackWarnsOfAnImageThatItsLockLacks(t *testing.T) {
	const extra = "example.com/extra:1"
	w := lockedWorld(t)
	w.upstream.Add(w, ocitest.Spec{Name: extra})

	w.pack(PackOptions{PlanOptions: w.options("image: '" + extra + "'")})
	w.wantOnConsole("warning: not locked in imgprep.lock, so any digest is accepted: " + extra + "\n")
}

func TestALockStandsInForAbsentPatchesAndForTheVersionOfAKubeadm(t *testing.T) {
	const sidecar = "example.com/sidecar:1"
	w := newWorld(t)
	w.upstream.Add(w, ocitest.Spec{Name: sidecar})
	w.write("kubeadm.yaml", "{apiVersion: kubeadm.k8s.io/v1beta4, kind: InitConfiguration, patches: {directory: p}}")
	w.check(os.Mkdir("p", 0o700))
	w.write("p/etcd.yaml", "spec: {containers: [{name: s, image: '"+sidecar+"'}]}")
	w.check(os.WriteFile(filepath.Join(os.Getenv("PATH"), "kubeadm"), []byte("#!/bin/sh\necho "+kubernetes), 0o700))
	w.lock(LockOptions{PlanOptions: w.options("config: kubeadm.yaml, sandbox-image: '" + sandbox + "'")})

	w.check(os.RemoveAll("p"))
	t.Setenv("PATH", "")
	packed := w.pack(PackOptions{PlanOptions: w.options("")}).Lock
	if _, has := packed.Find(sidecar); !has || len(packed.Doubts) > 0 {
		t.Errorf("got %+v", packed)
	}
}
