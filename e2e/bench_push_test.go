package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/imgprep/imgprep/e2e/lab"
)

// slowBody is a request's body at 10 MB/s.
type slowBody struct {
	io.ReadCloser
	due time.Time
}

func (b *slowBody) Read(p []byte) (int, error) {
	const perByte = time.Second / 10e6

	n, err := b.ReadCloser.Read(p)
	b.due = b.due.Add(time.Duration(n) * perByte)
	time.Sleep(time.Until(b.due))
	return n, err
}

// farUplink is farLink in the other direction.
func farUplink(w http.ResponseWriter, req *http.Request, next http.Handler) {
	time.Sleep(50 * time.Millisecond)
	req.Body = &slowBody{ReadCloser: req.Body, due: time.Now()}
	next.ServeHTTP(w, req)
}

// BenchmarkPush gives the peers each image in a directory of its own, in the form that they copy fastest from.
func BenchmarkPush(b *testing.B) {
	sh, source := realWorld(b)
	var craneAll, skopeoAll []string
	for i, name := range listImages(sh, eightImages) {
		sh.Do(0, "crane pull --format oci --platform linux/amd64 %s crane-%d", source.Name(name), i)
		sh.Do(0, "skopeo copy -q --src-tls-verify=false docker://%s dir:skopeo-%d", source.Name(name), i)

		to := "$TARGET/" + name[strings.LastIndex(name, "/")+1:]
		craneAll = append(craneAll, fmt.Sprintf("crane push crane-%d %s", i, to))
		skopeoAll = append(skopeoAll,
			fmt.Sprintf("skopeo copy -q --dest-tls-verify=false dir:skopeo-%d docker://%s", i, to))
	}

	target := lab.StartRegistry(b)
	empty := func() { sh.Do(0, "rm -rf %s/docker", target.Store) }
	rivals := []rival{
		{name: "imgprep", command: "imgprep push $TARGET", prepare: empty},
		{name: "crane", command: strings.Join(craneAll, ";"), prepare: empty},
		{name: "skopeo", command: strings.Join(skopeoAll, ";"), prepare: empty},
	}

	b.Run("far link", func(b *testing.B) {
		race(b, sh.In(b).Set("TARGET", strings.TrimPrefix(target.Behind(b, farUplink), "http://")), 3, rivals...)
	})
	b.Run("loopback", func(b *testing.B) {
		race(b, sh.In(b).Set("TARGET", target.Host), 9, rivals...)
	})
}
