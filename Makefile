# A data folder beside the checkout serves as the mirror, so nothing is downloaded.
ifneq ($(wildcard ../shared/data),)
export COOT_MIRROR ?= $(abspath ../shared/data)
endif

VERSION ?= $(shell git describe --tags --always 2>/dev/null)
COMMIT  := $(shell git rev-parse HEAD 2>/dev/null)
DIRTY   := $(if $(shell git status --porcelain -- . ':!results' 2>/dev/null),true)
BUILD   := go build -trimpath -ldflags '-X main.version=$(VERSION) -X main.commit=$(COMMIT) -X main.dirty=$(DIRTY)'
EXE     := $(shell go env GOEXE)
COOT    := bin/coot$(EXE)
BINDIR  ?= $(if $(PREFIX),$(PREFIX)/bin,$(or $(shell go env GOBIN),$(shell go env GOPATH)/bin))
BASE    ?= main
BENCH   ?= $(wildcard configs/bench/*.toml)
TARGETS := $(foreach os,linux darwin windows,$(os)-amd64 $(os)-arm64)

.PHONY: build install dist reproduce quick extras compare bench bench-peer bench-go test test-slurm lint generate

build:
	$(BUILD) -o $(COOT) ./cmd/run

install:
	$(BUILD) -o "$(BINDIR)/coot$(EXE)" ./cmd/run

dist: $(TARGETS:%=dist-%)

dist-%: NAME = coot-$(VERSION)-$*
dist-%:
	CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		$(BUILD) -o dist/$(NAME)/coot$(if $(findstring windows,$*),.exe) ./cmd/run
	cp -R README.md docs examples dist/$(NAME)
	cd dist && $(if $(findstring windows,$*),zip -qr $(NAME).zip,tar czf $(NAME).tar.gz) $(NAME) && rm -r $(NAME)

reproduce: build
	$(COOT) reproduce $(ARGS)

quick: build
	$(COOT) reproduce --quick $(ARGS)

extras: build
	$(COOT) reproduce extras $(ARGS)

compare: build
	$(COOT) compare $(BASE) $(ARGS)

bench: build
	$(COOT) run $(BENCH) --only method=coot --out scratch/bench $(ARGS)

bench-peer: build
	@"$${COOT_PYTHON:-python3}" -c 'import ot' || { echo "set COOT_PYTHON to a Python that has POT"; exit 1; }
	$(COOT) run $(BENCH) $(ARGS)

bench-go:
	go test -run '^$$' -bench . ./internal/kernel ./solver/...

test:
	go test ./...

test-slurm:
	tools/test-slurm.sh

generate:
	go generate ./internal/kernel

lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt: $$unformatted"; exit 1; }
	go vet ./...
	go vet -tags purego ./internal/kernel
	go tool -modfile=tools/go.mod staticcheck ./...
	cd internal/kernel/gen && go vet . && "$$(go tool -C ../../.. -n -modfile=tools/go.mod staticcheck)" .
	@before=$$(cat internal/kernel/asm_amd64.* | cksum); $(MAKE) -s generate; \
		test "$$before" = "$$(cat internal/kernel/asm_amd64.* | cksum)" || { echo "the generated kernels were stale"; exit 1; }
