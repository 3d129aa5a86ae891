package e2e_test

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/imgprep/imgprep/e2e/lab"
)

// slow limits each connection to a number of bytes a second.
func slow(rate int64) lab.Fault {
	return func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		begun, sent := time.Now(), int64(0)
		next.ServeHTTP(&lab.Body{ResponseWriter: w, Piece: func(p []byte, _, _ int64) ([]byte, bool) {
			sent += int64(len(p))
			time.Sleep(time.Until(begun.Add(time.Duration(sent * int64(time.Second) / rate))))
			return p, false
		}}, req)
	}
}

// atNinetyPercent calls then, and drops the connection, the first time that each large blob is sent
// past 90% of its length. It counts the bytes that were sent.
func atNinetyPercent(sent *atomic.Int64, then func(*http.Request)) lab.Fault {
	var hit sync.Map
	return func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		next.ServeHTTP(&lab.Body{ResponseWriter: w, Piece: func(p []byte, offset, size int64) ([]byte, bool) {
			mark := size * 9 / 10
			if size >= 1<<20 && offset <= mark && mark < offset+int64(len(p)) {
				if _, again := hit.LoadOrStore(req.URL.Path, true); !again {
					then(req)
					sent.Add(mark - offset)
					return p[:mark-offset], true
				}
			}
			sent.Add(int64(len(p)))
			return p, false
		}}, req)
	}
}

func size(t lab.T, path string) int64 {
	info, err := os.Stat(path)
	lab.Check(t, err)
	return info.Size()
}

// repack packs with a cold cache, and requires the bytes of bundle.tar.
func repack(sh *lab.Shell, flags string) lab.Result {
	sh.T.Helper()
	return sh.Do(0, "imgprep pack --k8s v1.34.3 --cache-dir %s -o again.tar %s && cmp bundle.tar again.tar", lab.Dir(sh.T), flags)
}

func TestBrokenTransfersResume(t *testing.T) {
	sh, registry := packed(t, large)
	whole := size(t, sh.Path("bundle.tar"))
	for name, then := range map[string]func(*http.Request){
		"dropped": func(*http.Request) {},
		"stalled": func(req *http.Request) { <-req.Context().Done() },
	} {
		t.Run(name, func(t *testing.T) {
			var sent atomic.Int64
			repack(sh.In(t).Mirror(registry.Behind(t, atNinetyPercent(&sent, then))), "--stall-timeout 2s")
			if sent.Load() > whole*105/100 {
				t.Errorf("%d bytes were sent for a bundle of %d", sent.Load(), whole)
			}
		})
	}
	t.Run("the server ignores Range", func(t *testing.T) {
		drop := atNinetyPercent(new(atomic.Int64), func(*http.Request) {})
		repack(sh.In(t).Mirror(registry.Behind(t, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			req.Header.Del("Range")
			drop(w, req, next)
		})), "")
	})
	for signal, code := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGINT: 130} {
		t.Run("across runs: "+signal.String(), func(t *testing.T) {
			var sent atomic.Int64
			hold := atNinetyPercent(&sent, func(req *http.Request) { <-req.Context().Done() })
			sh := sh.In(t).Mirror(registry.Behind(t, hold)).Set("IMGPREP_CACHE_DIR", lab.Dir(t))
			pack := lab.Start(t, sh.Command("imgprep", "pack", "--k8s", "v1.34.3", "-o", "again.tar"))
			pack.Await(t, func() bool { return sent.Load() > whole*85/100 })
			time.Sleep(time.Second) // for the bytes on their way
			if got := pack.Stop(signal); got != code {
				t.Errorf("exit %d", got)
			}
			sh.Do(0, `imgprep pack --k8s v1.34.3 -o again.tar && cmp bundle.tar again.tar && test -z "$(find . -name '*.tmp-*')"`)
			if sent.Load() > whole*120/100 {
				t.Errorf("%d bytes were sent for a bundle of %d", sent.Load(), whole)
			}
		})
	}
}

func TestRetryAfter(t *testing.T) {
	sh, registry := packed(t, small)
	var refused sync.Map
	repack(sh.Mirror(registry.Behind(t, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if !strings.HasSuffix(req.URL.Path, "/3.6.5-0") {
			next.ServeHTTP(w, req)
		} else if when, again := refused.LoadOrStore(req.URL.Path, time.Now()); !again {
			w.Header().Set("Retry-After", "2")
			w.WriteHeader(http.StatusTooManyRequests)
		} else if at, _ := when.(time.Time); time.Since(at) < 2*time.Second {
			http.Error(w, "too soon", http.StatusBadRequest)
		} else {
			next.ServeHTTP(w, req)
		}
	})), "")
}

func TestJobsBoundTheRequests(t *testing.T) {
	sh, registry := packed(t, large)
	var connections sync.Map
	repack(sh.Mirror(registry.Behind(t, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		connections.Store(req.RemoteAddr, true)
		next.ServeHTTP(w, req)
	})), "--jobs 3")
	count := 0
	for range connections.Range {
		count++
	}
	if count < 2 || count > 3 {
		t.Errorf("%d connections", count)
	}
}

func TestAlteredBytesNeverEnter(t *testing.T) {
	sh, registry := world(t, small)
	sh.Mirror(registry.Behind(t, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		next.ServeHTTP(&lab.Body{ResponseWriter: w, Piece: func(p []byte, offset, size int64) ([]byte, bool) {
			if size >= small && offset == 0 && strings.Contains(req.URL.Path, "/kube-") {
				p = append([]byte{p[0] ^ 1}, p[1:]...)
			}
			return p, false
		}}, req)
	}))
	sh.Do(2, "imgprep pack --k8s v1.34.3").Refuses("other bytes", "kube-apiserver", "kube-proxy", "kube-scheduler", "kube-controller-manager").Omits("etcd")
	sh.Do(0, `test ! -e bundle.tar; cd $IMGPREP_CACHE_DIR/v1/blobs && for blob in *; do echo "$blob  $blob"; done | sha256sum --quiet -c`)
}

func login(sh *lab.Shell, host, user, password string) {
	auth := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	lab.Write(sh.T, sh.Get("HOME")+"/.docker/config.json", fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, auth))
}

// Like registry.k8s.io and Docker Hub, this registry wants a token, and redirects to a store. Both
// its tokens and its addresses soon expire.
func TestTokensAndRedirectsThatExpire(t *testing.T) {
	sh, registry := packed(t, large)
	var mu sync.Mutex
	uses := map[string]int{}
	spend := func(ticket string, most int) bool {
		mu.Lock()
		defer mu.Unlock()
		uses[ticket]++
		return uses[ticket] <= most
	}
	var serial atomic.Int64
	store := registry.Behind(t, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.Header.Get("Authorization") != "" {
			t.Error("credentials followed a redirect")
		}
		if !spend("address"+req.URL.RawQuery, 1) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, req)
	})
	front := registry.Behind(t, func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
		user, password, _ := req.BasicAuth()
		switch token := req.Header.Get("Authorization"); {
		case req.URL.Path == "/token" && user == "me" && password == "hunter2":
			_, _ = fmt.Fprintf(w, `{"token": "ticket-%d"}`, serial.Add(1))
		case strings.HasPrefix(token, "Bearer ticket-") && spend(token, 4):
			http.Redirect(w, req, fmt.Sprintf("%s%s?signature=%d", store, req.URL.Path, serial.Add(1)), http.StatusTemporaryRedirect)
		default:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token",service="lab"`, req.Host))
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	sh.Mirror(front).Do(2, "imgprep pack --k8s v1.34.3").Refuses("401", "docker login")
	login(sh, strings.TrimPrefix(front, "http://"), "me", "hunter2")
	repack(sh, "").Omits("hunter2", "ticket-")
}

func TestCredentialHelpers(t *testing.T) {
	sh, registry := packed(t, small)
	sh.Set("PATH", sh.Dir+":"+sh.Get("PATH"))
	lab.Write(t, sh.Path("docker-credential-good"), "#!/bin/sh\necho '{\"Username\": \"me\", \"Secret\": \"hunter2\"}'\n")
	lab.Write(t, sh.Path("docker-credential-hangs"), "#!/bin/sh\nexec sleep 600\n")
	for helper, says := range map[string]string{"good": "", "hangs": "gave no answer", "absent": "not found"} {
		lab.Write(t, sh.Get("HOME")+"/.docker/config.json", fmt.Sprintf(`{"credsStore": %q}`, helper))
		repack(sh.Mirror(registry.Behind(t, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			switch _, password, _ := req.BasicAuth(); {
			case req.URL.Path == "/token" && (password == "hunter2") == (helper == "good"):
				_, _ = io.WriteString(w, `{"token": "ticket"}`)
			case req.Header.Get("Authorization") == "Bearer ticket":
				next.ServeHTTP(w, req)
			default:
				w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token"`, req.Host))
				w.WriteHeader(http.StatusUnauthorized)
			}
		})), "--stall-timeout 2s").Warns(says)
	}
}

// The name registry.test exists only behind the proxy, which sends every tunnel to loopback.
func TestProxyWithAPrivateCA(t *testing.T) {
	sh, registry := packed(t, small)
	cert := lab.NewCertificate(t)
	secure := httptest.NewUnstartedServer(registry.Handler(t, slow(1<<30)))
	secure.TLS, secure.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{cert.Certificate}, MinVersion: tls.VersionTLS12}, lab.Silent
	secure.StartTLS()
	defer secure.Close()
	proxy := registry.Behind(t, func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
		server, err := new(net.Dialer).DialContext(req.Context(), "tcp", secure.Listener.Addr().String())
		client, _, hijackErr := http.NewResponseController(w).Hijack()
		if err != nil || hijackErr != nil || req.Method != http.MethodConnect {
			t.Errorf("%s: %v, %v", req.Method, err, hijackErr)
			return
		}
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
		_, _ = io.Copy(client, server)
	})
	sh.Set("HTTPS_PROXY", proxy).Mirror("registry.test")
	sh.Do(2, "imgprep pack --k8s v1.34.3").Refuses("certificate", "--ca-file")
	repack(sh, "--ca-file "+cert.File)
}
