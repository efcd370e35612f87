VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# nodynamic keeps the WebP, AVIF and HEIC codecs from linking libc. grpcnotrace leaves out
# a debugging page whose templates would stop the linker from dropping unused methods.
BUILD := CGO_ENABLED=0 go build -tags nodynamic,grpcnotrace -ldflags '-s -w -X main.version=$(VERSION)'

.PHONY: build run demo test soak smoke bench peers lint generate conformance agents screenshot

build:
	$(BUILD) -o bin/gemdeck ./cmd/gemdeck

run: build
	bin/gemdeck

demo: build
	bin/gemdeck demo

# Property tests draw the same cases every time. RAPID_SEED=0 draws new ones.
test: export RAPID_SEED ?= 1
test:
	go test -tags nodynamic $(TESTFLAGS) ./...

# The long form of the soak that `make test` runs. SEED picks other calls, faults and deaths.
soak:
	go test -tags nodynamic $(TESTFLAGS) ./cmd/e2e -run '^TestSoak' -count 1 -timeout 1h -v -soak.long -soak.seed $(or $(SEED),1)

# Tries the live services with your credentials, after showing the price. BACKEND picks one; VIDEO=1 adds a video.
smoke: build
	go test -tags nodynamic -c -o bin/smoke ./cmd/e2e
	bin/smoke -test.run '^TestSmokeLive$$' -smoke bin/gemdeck -smoke.backend '$(BACKEND)' $(if $(filter 1,$(VIDEO)),-smoke.video)

# Times every tool through stdio, HTTP and the shell, then the parts. BENCH picks some by name.
bench: build
	go test -tags nodynamic -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 10x -timeout 1h ./cmd/e2e -program '$(CURDIR)/bin/gemdeck'
	go test -tags nodynamic -run '^$$' -bench '$(or $(BENCH),.)' -timeout 1h -p 1 $$(go list ./... | grep -v cmd/e2e)

# Times gemdeck beside two Node servers and sharp, with no network but loopback. Linux only. BENCH is Servers or Sharp.
PEERS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gemdeck-ci/peers
peers: build
	npm install --prefix '$(PEERS)' --no-audit --no-fund mcp-image@0.14.0 nano-banana-mcp@1.0.3 sharp@0.35.6
	go test -tags nodynamic -c -o bin/peers ./cmd/e2e
	unshare --net --map-root-user sh -c 'ip link set lo up && bin/peers -test.run "^$$" -test.bench Peer$(BENCH) -test.benchtime 9x -program "$(CURDIR)/bin/gemdeck" -peers "$(PEERS)/node_modules"'

lint:
	go vet -tags nodynamic ./...
	golangci-lint run ./...

# Rewrites the tool schema snapshots, the reference in docs/tools.md and the dashboard's golden files.
generate:
	go test -tags nodynamic ./server ./server/tools -run 'Snapshots|Reference' -update
	go test -tags nodynamic ./tui -run 'Screens|Colours' -update

screenshot: build
	docs/screenshot.sh

include packaging/packaging.mk

conformance: build
	packaging/conformance/run

agents: build
	packaging/conformance/run agents
