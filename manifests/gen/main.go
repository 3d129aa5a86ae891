// Command gen extends the release data from real kubeadm binaries:
//
//	go run ./manifests/gen [-dir manifests] KUBEADM...
//
// It changes only the rows that a binary adds to or contradicts, so that the diff can be reviewed.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/kubeadmbin"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/resolver"
)

func main() {
	log.SetFlags(0)
	dir := flag.String("dir", "manifests", "the folder of the release data")
	if flag.Parse(); flag.NArg() == 0 {
		log.Fatal("usage: gen [-dir manifests] KUBEADM...")
	}
	for _, path := range flag.Args() {
		if err := extend(context.Background(), *dir, path); err != nil {
			log.Fatalf("gen: %s: %v", path, err)
		}
	}
}

func extend(ctx context.Context, dir, path string) error {
	binary, err := kubeadmbin.Open(ctx, path)
	if err != nil {
		return err
	}
	v, err := release.ParseVersion(binary.Version)
	if err != nil || v.Prerelease() != "" || v.Metadata() != "" {
		return fmt.Errorf("%s is no upstream release", binary.Version)
	}
	var picks [3]map[resolver.Component]ref.Name
	for i, kubernetes := range []release.Version{v, release.NewVersion(1, v.Minor()-1, 0), release.NewVersion(1, v.Minor()+1, 0)} {
		if picks[i], err = ask(ctx, binary, kubernetes); err != nil {
			return err
		}
	}
	own, span, source := picks[0], release.Span{First: v, Last: v}, release.Source{Confidence: "binary", Evidence: "binary " + v.Version.String()}
	registry := strings.TrimSuffix(own[resolver.APIServer].Repo, "/kube-apiserver")
	defaults := release.Kubeadm{
		Span: span, Source: source, Registry: registry, Pause: own[resolver.Pause].Tag, Etcd: own[resolver.Etcd].Tag,
		CoreDNS: strings.TrimPrefix(own[resolver.CoreDNS].String(), registry+"/"),
	}
	if old, known := release.FindKubeadm(v); known {
		defaults.KubeDNS = old.KubeDNS // Only a config makes an old kubeadm list it.
	}
	err = update(filepath.Join(dir, "kubeadm.yaml"), defaults, func(row *release.Kubeadm) (*release.Span, *release.Source) { return &row.Span, &row.Source })
	if err != nil {
		return err
	}
	etcd := release.Etcd{Span: span, Source: source, Previous: picks[1][resolver.Etcd].Tag, Newer: picks[2][resolver.Etcd].Tag}
	return update(filepath.Join(dir, "etcd.yaml"), etcd, func(row *release.Etcd) (*release.Span, *release.Source) { return &row.Span, &row.Source })
}

// ask refuses a list that the data has no fields for: such a release needs a rule, written by a person.
func ask(ctx context.Context, binary *kubeadmbin.Binary, kubernetes release.Version) (map[resolver.Component]ref.Name, error) {
	images, err := binary.List(ctx, resolver.Question{Kubernetes: kubernetes.String()})
	if err != nil {
		return nil, err
	}
	picks := map[resolver.Component]ref.Name{}
	for _, image := range images {
		picks[resolver.ComponentOf(image)] = ref.Split(image)
	}
	usual := []resolver.Component{resolver.APIServer, resolver.ControllerManager, resolver.Scheduler, resolver.Proxy, resolver.Pause, resolver.Etcd, resolver.CoreDNS}
	if len(images) != len(usual) || slices.ContainsFunc(usual, func(c resolver.Component) bool { return picks[c].Tag == "" }) ||
		!strings.HasSuffix(picks[resolver.APIServer].Repo, "/kube-apiserver") {
		return nil, fmt.Errorf("it lists other images than the usual seven: %s", strings.Join(images, ", "))
	}
	return picks, nil
}
