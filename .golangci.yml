version: "2"
run:
  build-tags: [tools, guest, release]
linters:
  default: standard
  enable:
    [bodyclose, depguard, errorlint, forbidigo, gocognit, gocritic, lll, misspell, nilerr, noctx, nolintlint, revive,
     unconvert, unparam, usestdlibvars]
  settings:
    gocognit:
      min-complexity: 20
    lll:
      line-length: 120
      tab-width: 4
    forbidigo:
      forbid:
        - {pattern: '^(os\.Std(in|out|err)|fmt\.Print.*)$', msg: use the stream that is handed in}
    errcheck:
      # Whatever is written is synced or committed, and that is checked.
      exclude-functions: ["(io.Closer).Close"]
    depguard:
      # Imports run downward only. From the top, each rule names a layer, and with "!" the packages above it
      # that may import it. So a new package may import only the leaves until it is given a place here.
      rules:
        command-line:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/cmd/**"]
          deny:
            - {pkg: github.com/urfave/cli, desc: only the command line does this}
            - {pkg: github.com/imgprep/imgprep/internal/app, desc: only the command line does this}
        output:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/cmd/**", "!**/internal/app/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/report, desc: return a result instead}
            - {pkg: github.com/imgprep/imgprep/internal/console, desc: return a result instead}
        policy:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/cmd/**", "!**/internal/app/**",
             "!**/internal/report/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/planning, desc: policy is called from above}
            - {pkg: github.com/imgprep/imgprep/internal/load, desc: policy is called from above}
            - {pkg: github.com/imgprep/imgprep/internal/preflight, desc: policy is called from above}
            - {pkg: github.com/imgprep/imgprep/internal/serve, desc: policy is called from above}
            - {pkg: github.com/imgprep/imgprep/internal/carry, desc: policy is called from above}
            - {pkg: github.com/imgprep/imgprep/internal/delta$, desc: policy is called from above}
            - {pkg: github.com/imgprep/imgprep/internal/extract, desc: policy is called from above}
        verdict:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/internal/app/**", "!**/internal/load/**",
             "!**/internal/preflight/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/drift, desc: only the three commands judge a node}
            - {pkg: github.com/imgprep/imgprep/internal/proof, desc: only the three commands judge a node}
            - {pkg: github.com/imgprep/imgprep/internal/kubelet, desc: only the three commands judge a node}
        fleet:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/cmd/**", "!**/internal/app/**",
             "!**/internal/report/**", "!**/internal/serve/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/fleet, desc: policy is called from above}
        drivers:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/internal/app/**", "!**/internal/runtime/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/runtime/, desc: use the Runtime interface}
        runtime:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/internal/app/**", "!**/internal/load/**",
             "!**/internal/proof/**", "!**/internal/runtime/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/runtime$, desc: only a load or a proof drives a runtime}
        network:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/cmd/**", "!**/internal/app/**",
             "!**/internal/report/**", "!**/internal/registry/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/registry, desc: only a workflow uses the network}
            - {pkg: github.com/imgprep/imgprep/cache, desc: only a workflow uses the network}
        bundle:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/cmd/**", "!**/internal/app/**",
             "!**/internal/report/**", "!**/internal/load/**", "!**/internal/fleet/**", "!**/internal/serve/**",
             "!**/internal/extract/**", "!**/internal/delta/*.go"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/bundle, desc: take a source of blobs instead}
        findings:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/cmd/**", "!**/internal/app/**",
             "!**/internal/report/**", "!**/internal/drift/**", "!**/internal/preflight/**",
             "!**/internal/planning/**", "!**/internal/load/**", "!**/internal/proof/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/finding, desc: only policy judges}
            - {pkg: github.com/imgprep/imgprep/internal/demand, desc: only policy judges}
        node:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/cmd/**", "!**/internal/app/**",
             "!**/internal/report/**", "!**/internal/load/**", "!**/internal/drift/**",
             "!**/internal/preflight/**", "!**/internal/finding/**", "!**/internal/runtime/**",
             "!**/internal/node/**", "!**/internal/proof/**", "!**/internal/kubelet/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/node, desc: this layer knows no node}
        lock:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/cmd/**", "!**/internal/app/**",
             "!**/internal/report/**", "!**/internal/planning/**", "!**/internal/load/**",
             "!**/internal/preflight/**", "!**/internal/fleet/**", "!**/internal/demand/**",
             "!**/internal/bundle/**", "!**/internal/carry/**", "!**/internal/extract/**", "!**/internal/drift/**",
             "!**/internal/delta/*.go"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/lock, desc: this layer knows no lock}
        request:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/cmd/**", "!**/internal/app/**",
             "!**/internal/planning/**", "!**/internal/preflight/**", "!**/internal/demand/**",
             "!**/internal/lock/**", "!**/internal/render/**", "!**/manifests/gen/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/render, desc: this layer knows no request}
            - {pkg: github.com/imgprep/imgprep/internal/project, desc: this layer knows no request}
            - {pkg: github.com/imgprep/imgprep/internal/addon, desc: this layer knows no request}
            - {pkg: github.com/imgprep/imgprep/internal/kubeadmbin, desc: this layer knows no request}
        catalogue:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/internal/addon/**", "!**/manifests/gen/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/catalogue, desc: ask package addon}
        images:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/cmd/**", "!**/internal/app/**",
             "!**/internal/report/**", "!**/internal/load/**", "!**/internal/fleet/**", "!**/internal/serve/**",
             "!**/internal/bundle/**", "!**/internal/runtime/**", "!**/internal/registry/**", "!**/cache/*.go",
             "!**/internal/kubeadmbin/**", "!**/internal/carry/**", "!**/internal/extract/**", "!**/internal/delta/*.go"]
          deny:
            - {pkg: github.com/imgprep/imgprep/internal/oci, desc: this layer knows no image content}
        releases:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**", "!**/cmd/**", "!**/internal/app/**",
             "!**/internal/report/**", "!**/internal/planning/**", "!**/internal/load/**", "!**/internal/drift/**",
             "!**/internal/preflight/**", "!**/internal/fleet/**", "!**/internal/demand/**",
             "!**/internal/runtime/**", "!**/internal/node/**", "!**/internal/lock/**",
             "!**/internal/kubeadmbin/**", "!**/internal/kubeadm/**", "!**/resolver/*.go", "!**/manifests/gen/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/resolver, desc: this layer knows no Kubernetes release}
            - {pkg: github.com/imgprep/imgprep/internal/release, desc: this layer knows no Kubernetes release}
            - {pkg: github.com/imgprep/imgprep/internal/kubeadm$, desc: this layer knows no Kubernetes release}
        doubles:
          list-mode: lax
          files:
            ["$all", "!$test", "!**/e2e/**", "!**/*test/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/e2e, desc: this is for tests}
            - {pkg: testing$, desc: this is for tests}
            - {pkg: net/http/httptest, desc: this is for tests}
        pure:
          list-mode: lax
          files: ["**/resolver/*.go", "**/internal/drift/*.go", "**/internal/release/*.go", "!$test"]
          deny:
            - {pkg: os, desc: this package does no I/O}
            - {pkg: net, desc: this package does no I/O}
            - {pkg: io, desc: this package does no I/O}
  exclusions:
    rules:
      - {linters: [errcheck], source: '^\s*defer .*\.(Close|RemoveAll)\('}
      - {linters: [forbidigo], path: '(/main|_test)\.go$|^(e2e|manifests/gen)/'}
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
