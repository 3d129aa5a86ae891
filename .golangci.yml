version: "2"
run:
  build-tags: [guest, release]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocognit, gocritic, lll, misspell, nilerr, noctx, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    gocognit:
      min-complexity: 20
    lll:
      line-length: 120
      tab-width: 4
    errcheck:
      # Whatever is written is synced or committed, and that is checked.
      exclude-functions: ["(io.Closer).Close"]
    depguard:
      rules:
        pure:
          files: ["**/resolver/*.go", "**/internal/drift/*.go", "**/internal/release/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: os, desc: this package does no I/O}
            - {pkg: net, desc: this package does no I/O}
            - {pkg: io, desc: this package does no I/O}
            - {pkg: github.com/imgprep/imgprep/internal/registry, desc: this package does no I/O}
            - {pkg: github.com/imgprep/imgprep/internal/kubeadmbin, desc: this package does no I/O}
        product:
          files: ["**/cmd/**", "**/cache/**", "**/resolver/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/imgprep/imgprep/e2e/lab, desc: the lab is for tests}
  exclusions:
    rules:
      - {linters: [errcheck], source: '^\s*defer .*\.(Close|RemoveAll)\('}
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
