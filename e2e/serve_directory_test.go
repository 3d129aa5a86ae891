package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/image/ref"
)

func TestCranePullsWhileBundlesComeAndGo(t *testing.T) {
	t.Parallel()

	sh, registry := packed(t, small)
	putAgents(t, registry)
	sh.Do(0, "imgprep pack --addons-only --arch amd64 --image %s -o agent.tar && mkdir site", quayAgent)
	server, mirror := serve(sh, "site")
	host := strings.TrimPrefix(mirror.Registry, "http://")
	await := func(text string, times int) {
		server.Await(t, func() bool { return strings.Count(lab.Read(t, server.Log), text) >= times })
	}
	const pull = "crane validate --platform linux/amd64 --remote %s"

	sh.Do(0, "cp bundle.tar site/a.tar")
	await("added site/a.tar", 1)
	loop := fmt.Sprintf("until [ -e stop ]; do "+pull+"; sleep 0.05; done", host+"/etcd:3.6.5-0")
	puller := lab.Start(t, sh.Command("bash", "-ec", loop))

	// a.tar has the copies that are served, so its removal hands the pulls over to b.tar.
	sh.Do(0, "cp agent.tar site/ && cp bundle.tar site/b.tar")
	await("added site/", 3)
	sh.Do(0, pull, host+"/"+quayAgent)
	sh.Do(0, "rm site/a.tar site/agent.tar")
	await("removed site/", 2)
	sh.Do(1, "crane digest %s/%s", host, quayAgent)
	sh.Do(0, pull+" && touch stop", host+"/etcd:3.6.5-0")

	if code, log := puller.Wait(), lab.Read(t, puller.Log); code != 0 || !strings.Contains(log, "PASS") {
		t.Errorf("a pull was dropped:\n%s", log)
	}
}

// BenchmarkServeStart has twelve bundles of one release, each with an add-on of its own.
func BenchmarkServeStart(b *testing.B) {
	const layerSize = 4 << 20
	sh, registry := world(b, layerSize)
	sh.Do(0, "mkdir site")
	for month := range 12 {
		name := fmt.Sprintf("quay.io/team/agent:%d", month)
		registry.Put(name, lab.Synthetic(b, layerSize)(ref.Split(name)))
		sh.Do(0, "imgprep pack %s --image %s -o site/%d.tar", eightImages, name, month)
	}

	const start = `coproc exec imgprep serve site --listen 127.0.0.1:0 2>&1 >/dev/null; pid=$COPROC_PID
		while read -r -u ${COPROC[0]} line && [[ $line != *serving* ]]; do :; done
		awk '/rchar/ {print $2 / 1024}' /proc/$pid/io >read; kill $pid; wait $pid`
	race(b, sh, 3,
		rival{name: "imgprep", command: start},
		rival{name: "verify", command: "for f in site/*; do imgprep verify $f; done"},
	)
	b.ReportMetric(kibToMB(b, lab.Read(b, sh.Path("read"))), "read-MB")
	b.ReportMetric(kibToMB(b, sh.Do(0, "du -sk site | cut -f1").Out), "all-MB")
}
