version: 2
project_name: imgprep
before:
  hooks:
    - scripts/extras
builds:
  - main: ./cmd/imgprep
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ignore:
      - {goos: windows, goarch: arm64}
    flags: [-trimpath, -buildvcs=auto]
    ldflags: ["-s -w -X main.version=v{{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"
archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - {src: bin/doc, dst: .}
      - {src: bin/extras/*, dst: extras, strip_parent: true}
nfpms:
  - formats: [deb, rpm]
    maintainer: The imgprep developers
    description: Resolve, pack, load and check the container images of an offline kubeadm install
    section: admin
    contents:
      - {src: bin/extras/imgprep.1.gz, dst: /usr/share/man/man1/imgprep.1.gz}
      - {src: bin/extras/imgprep.bash, dst: /usr/share/bash-completion/completions/imgprep}
      - {src: bin/extras/imgprep.fish, dst: /usr/share/fish/vendor_completions.d/imgprep.fish}
      - {src: bin/doc, dst: /usr/share/doc/imgprep, type: tree}
checksum:
  name_template: SHA256SUMS
changelog:
  disable: true
