# Test programs that Debian does not package are installed here.
export IMGPREP_TOOLS ?= $(HOME)/.cache/imgprep-tools
export PATH := $(IMGPREP_TOOLS)/bin:$(PATH)
export CGO_ENABLED := 0
# The linter's cache holds paths. Shared between checkouts, it reports on files of another one, without their exclusions.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

PREFIX ?= /usr/local
FUZZTIME ?= 30s
BENCH ?= .

# The packages whose tests need nothing but Go. Those in them that need a real tool have the build tag `tools`.
UNIT := ./cache/... ./cmd/... ./internal/... ./manifests/... ./resolver/...

built-kubeadm = $(IMGPREP_TOOLS)/kubernetes-$(patsubst v%,%,$(1))/kubeadm

.PHONY: data data-missing test-kubeadms
.PHONY: build install demo unit coverage test test-slow lint docs operator-data fuzz trials bench e2e-guest release e2e-release

# With -buildvcs, `imgprep version` names the commit whatever GOFLAGS says.
build:
	go build -trimpath -buildvcs=auto -o bin/imgprep ./cmd/imgprep

install: build
	install -D bin/imgprep $(DESTDIR)$(PREFIX)/bin/imgprep

demo:
	@scripts/tools demo
	@go run ./e2e/demo

unit:
	go test $(UNIT)

# The share of the binary's own statements that `make unit` runs.
coverage:
	mkdir -p bin
	go test -coverprofile bin/unit.cover $(UNIT) >bin/unit.log -coverpkg \
		$$(go list -deps -f '{{if and .Module .Module.Main}}{{.ImportPath}}{{end}}' ./cmd/imgprep | paste -sd, -) \
		|| { cat bin/unit.log; exit 1; }
	go tool cover -func bin/unit.cover | tail -n 1

# `make lint` vets, with every check and every build tag. Many tests wait for a daemon or a timeout, so more
# of them run at once than a small machine has cores.
test:
	scripts/tools test
	go test -tags tools -vet off -parallel 4 -timeout 18m ./...

# All of e2e again: also the slow tests, every containerd for each test, and some seeds of each trial.
test-slow:
	scripts/tools test slow
	IMGPREP_SLOW=1 go test -tags tools -vet off -run Go127 ./internal/bundle/delta/deflate
	IMGPREP_SLOW=1 IMGPREP_TRIALS=11 go test -vet off -parallel 4 -timeout 1h ./e2e

lint:
	scripts/tools lint
	go build ./...
	go vet -tags tools,guest,release ./...
	go mod tidy -diff
	golangci-lint run
	actionlint

docs:
	go run ./cmd/imgprep manual --markdown >docs/commands.md
	go run ./cmd/imgprep schema >docs/imgprep.schema.json

# make data VERSION='v1.37.3 ...', or make data KUBEADM=/path/to/kubeadm
data: $(foreach version,$(VERSION),$(call built-kubeadm,$(version)))
	go run ./manifests/gen $^ $(KUBEADM)

$(IMGPREP_TOOLS)/kubernetes-%/kubeadm:
	scripts/build-kubernetes $* $(@D) kubeadm

# Prints the releases of Kubernetes that are newer than the data.
data-missing:
	@versions=$$(go list -m -versions k8s.io/kubernetes) && go run ./manifests/gen -newer $$versions

# Holds imgprep to the kubeadms that `make data` builds, with 300 random requests and configs for each.
VERSIONS_BUILT := $(patsubst v%,%,$(or $(VERSION),1.35.12 1.36.8 1.37.3))
test-kubeadms: $(foreach version,$(VERSIONS_BUILT),$(call built-kubeadm,$(version)))
	IMGPREP_KUBEADMS='$(VERSIONS_BUILT)' IMGPREP_TRIALS=300 \
		go test -count 1 -tags tools -timeout 1h -run RealKubeadms ./resolver ./internal/verdict/preflight

# make operator-data NAME=tigera-operator CLONE=/path/to/its/source
operator-data:
	go run ./manifests/gen/operators $(NAME) $(CLONE)

fuzz:
	@set -e; grep -ro --include '*_test.go' '^func Fuzz\w*' . | while IFS=': ' read -r file _ name; do \
		echo $$name; go test -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s $$(dirname $$file); done

trials:
	scripts/tools test
	IMGPREP_TRIALS=1000 go test -count 1 -timeout 3h -v -run TestPackTrials ./e2e
	IMGPREP_TRIALS=200 go test -count 1 -timeout 3h -v -run TestLoadTrials ./e2e
	IMGPREP_TRIALS=200 go test -count 1 -timeout 3h -v -run TestDamageTrials ./e2e
	IMGPREP_TRIALS=200 go test -count 1 -timeout 3h -v -run TestDriftTrials ./e2e
	IMGPREP_TRIALS=50 go test -count 1 -timeout 3h -v -run 'TestNoSequenceOfCommands|TestPushesWithTokens' ./e2e

$(IMGPREP_TOOLS)/layers: e2e/guest/layers
	scripts/tools bench
	e2e/guest/layers $@

bench: $(IMGPREP_TOOLS)/layers
	scripts/tools bench
	go test -timeout 1h -run '^$$' -bench '$(BENCH)' -benchtime 1x ./e2e

# One job installs the deb from dist.
e2e-guest: $(IMGPREP_TOOLS)/layers release
	scripts/tools guest
	e2e/guest/build $(IMGPREP_TOOLS)/guest
	e2e/guest/build $(IMGPREP_TOOLS)/guest-trixie trixie
	go test -count 1 -timeout 3h -v -tags guest ./e2e/guest

# On a tagged commit the packages carry the tag's version; on any other they are a snapshot.
release:
	scripts/tools release
	goreleaser release --clean --skip publish $(if $(shell git tag --points-at HEAD),,--snapshot)
	go run ./scripts/image

e2e-release: release
	GOOS=darwin go vet $(UNIT)
	scripts/tools demo lint
	go test -count 1 -v -tags release -run TestRelease ./e2e
