package release

import (
	"slices"
	"testing"
)

func checkRows(t *testing.T, table string, spans []Span, sources []Source) {
	t.Helper()
	for i, span := range spans {
		if span.First.Cmp(span.Last) > 0 || i > 0 && spans[i-1].Last.Cmp(span.First) >= 0 {
			t.Errorf("%s: %s is out of order, or overlaps the row before", table, span)
		}
		if sources[i].Evidence == "" || sources[i].Confidence == "" {
			t.Errorf("%s: %s has no evidence", table, span)
		}
	}
}

func TestRowsAreInOrderAndHaveEvidence(t *testing.T) {
	spans, sources := map[string][]Span{}, map[string][]Source{}
	add := func(table string, span Span, source Source) {
		spans[table], sources[table] = append(spans[table], span), append(sources[table], source)
	}
	for _, row := range table[Kubeadm]("kubeadm.yaml")() {
		if found, _ := FindKubeadm(row.Last); found.Evidence != row.Evidence {
			t.Errorf("kubeadm %s is not found", row.Span)
		}
		add("kubeadm", row.Span, row.Source)
		if row.Registry == "" || row.Pause == "" || row.Etcd == "" || row.CoreDNS == "" || len(RulesFor(row.First).ConfigAPIs) == 0 {
			t.Errorf("kubeadm %s is incomplete", row.Span)
		}
	}
	for _, row := range Etcds() {
		add("etcd", row.Span, row.Source)
	}
	for _, row := range Sandboxes() {
		add(row.Runtime, row.Span, row.Source)
		if (row.Image == "") != (row.Confidence == "hole") {
			t.Errorf("%s %s: %q with the confidence %s", row.Runtime, row.Span, row.Image, row.Confidence)
		}
	}
	for table := range spans {
		if !slices.Contains([]string{"kubeadm", "etcd", Containerd, CRIO, CRIDockerd, Dockershim}, table) {
			t.Errorf("unknown runtime %q", table)
		}
		checkRows(t, table, spans[table], sources[table])
	}
}
