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
      # Imports run downward by folder: app, ui, starter, load, verdict, publish, node, bundle, plan, lock, kube, image, sys.
      # Each rule names the folders of one level, and the folders of internal that they may import.
      rules:
        sys:
          list-mode: lax
          files: ["**/internal/sys/**", "!$test", "!**/*test/**"]
          deny: [{pkg: github.com/imgprep/imgprep/internal/, desc: imports run downward}]
          allow:
            - github.com/imgprep/imgprep/internal/sys
        image:
          list-mode: lax
          files: ["**/internal/image/**", "**/cache/**", "!$test", "!**/*test/**"]
          deny: [{pkg: github.com/imgprep/imgprep/internal/, desc: imports run downward}]
          allow:
            - github.com/imgprep/imgprep/internal/sys
            - github.com/imgprep/imgprep/internal/image
        kube:
          list-mode: lax
          files: ["**/internal/kube/**", "**/resolver/**", "!$test", "!**/*test/**"]
          deny: [{pkg: github.com/imgprep/imgprep/internal/, desc: imports run downward}]
          allow:
            - github.com/imgprep/imgprep/internal/sys
            - github.com/imgprep/imgprep/internal/image/ref
            - github.com/imgprep/imgprep/internal/image/oci
            - github.com/imgprep/imgprep/internal/kube
        lock:
          list-mode: lax
          files: ["**/internal/lock/**", "!$test", "!**/*test/**"]
          deny: [{pkg: github.com/imgprep/imgprep/internal/, desc: imports run downward}]
          allow:
            - github.com/imgprep/imgprep/internal/sys
            - github.com/imgprep/imgprep/internal/image
            - github.com/imgprep/imgprep/internal/kube
            - github.com/imgprep/imgprep/internal/lock
            - github.com/imgprep/imgprep/internal/plan/project # A lock stores the request.
        plan:
          list-mode: lax
          files: ["**/internal/plan/**", "!$test", "!**/*test/**"]
          deny: [{pkg: github.com/imgprep/imgprep/internal/, desc: imports run downward}]
          allow:
            - github.com/imgprep/imgprep/internal/sys
            - github.com/imgprep/imgprep/internal/image
            - github.com/imgprep/imgprep/internal/kube
            - github.com/imgprep/imgprep/internal/lock$
            - github.com/imgprep/imgprep/internal/plan
        bundle:
          list-mode: lax
          files: ["**/internal/bundle/**", "!$test", "!**/*test/**"]
          deny: [{pkg: github.com/imgprep/imgprep/internal/, desc: imports run downward}]
          allow:
            - github.com/imgprep/imgprep/internal/sys
            - github.com/imgprep/imgprep/internal/image
            - github.com/imgprep/imgprep/internal/kube
            - github.com/imgprep/imgprep/internal/lock$
            - github.com/imgprep/imgprep/internal/plan
            - github.com/imgprep/imgprep/internal/bundle
        node:
          list-mode: lax
          files: ["**/internal/node/**", "!$test", "!**/*test/**"]
          deny: [{pkg: github.com/imgprep/imgprep/internal/, desc: imports run downward}]
          allow:
            - github.com/imgprep/imgprep/internal/sys
            - github.com/imgprep/imgprep/internal/image
            - github.com/imgprep/imgprep/internal/kube
            - github.com/imgprep/imgprep/internal/node
        source:
          list-mode: lax
          files: ["**/internal/source/**", "!$test"]
          deny: [{pkg: github.com/imgprep/imgprep/internal/, desc: imports run downward}]
          allow:
            - github.com/imgprep/imgprep/internal/sys
            - github.com/imgprep/imgprep/internal/image
            - github.com/imgprep/imgprep/internal/lock$
            - github.com/imgprep/imgprep/internal/plan
            - github.com/imgprep/imgprep/internal/bundle$
            - github.com/imgprep/imgprep/internal/node
        starter:
          list-mode: lax
          files: ["**/internal/starter/**", "!$test"]
          deny: [{pkg: github.com/imgprep/imgprep/internal/, desc: imports run downward}]
          allow:
            - github.com/imgprep/imgprep/internal/sys
            - github.com/imgprep/imgprep/internal/image
            - github.com/imgprep/imgprep/internal/kube
            - github.com/imgprep/imgprep/internal/plan
            - github.com/imgprep/imgprep/internal/node$
        publish:
          list-mode: lax
          files: ["**/internal/publish/**", "!$test", "!**/*test/**"]
          deny: [{pkg: github.com/imgprep/imgprep/internal/, desc: imports run downward}]
          allow:
            - github.com/imgprep/imgprep/internal/sys
            - github.com/imgprep/imgprep/internal/image
            - github.com/imgprep/imgprep/internal/kube
            - github.com/imgprep/imgprep/internal/lock$
            - github.com/imgprep/imgprep/internal/bundle$
            - github.com/imgprep/imgprep/internal/publish
        verdict:
          list-mode: lax
          files: ["**/internal/verdict/**", "!$test", "!**/*test/**"]
          deny: [{pkg: github.com/imgprep/imgprep/internal/, desc: imports run downward}]
          allow:
            - github.com/imgprep/imgprep/internal/sys
            - github.com/imgprep/imgprep/internal/image
            - github.com/imgprep/imgprep/internal/kube
            - github.com/imgprep/imgprep/internal/lock$
            - github.com/imgprep/imgprep/internal/plan
            - github.com/imgprep/imgprep/internal/node$
            - github.com/imgprep/imgprep/internal/node/runtime$
            - github.com/imgprep/imgprep/internal/publish$
            - github.com/imgprep/imgprep/internal/verdict
        load:
          list-mode: lax
          files: ["**/internal/load/**", "!$test", "!**/*test/**"]
          deny: [{pkg: github.com/imgprep/imgprep/internal/, desc: imports run downward}]
          allow:
            - github.com/imgprep/imgprep/internal/sys
            - github.com/imgprep/imgprep/internal/image
            - github.com/imgprep/imgprep/internal/kube
            - github.com/imgprep/imgprep/internal/lock$
            - github.com/imgprep/imgprep/internal/bundle$
            - github.com/imgprep/imgprep/internal/load
            - github.com/imgprep/imgprep/internal/node/pull$
            - github.com/imgprep/imgprep/internal/node$
            - github.com/imgprep/imgprep/internal/node/runtime$
            - github.com/imgprep/imgprep/internal/verdict
        wiring:
          list-mode: lax
          files: ["**/internal/**", "!$test", "!**/*test/**"]
          deny:
            - {pkg: github.com/urfave/cli, desc: only the command line does this}
            - {pkg: github.com/imgprep/imgprep/internal/app, desc: only the command line does this}
        doubles:
          list-mode: lax
          files: ["$all", "!$test", "!**/e2e/**", "!**/*test/**"]
          deny:
            - {pkg: github.com/imgprep/imgprep/e2e, desc: this is for tests}
            - {pkg: testing$, desc: this is for tests}
            - {pkg: net/http/httptest, desc: this is for tests}
        pure:
          list-mode: lax
          files: ["**/resolver/*.go", "**/internal/verdict/*.go", "**/internal/kube/release/*.go", "!$test"]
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
