# A data folder beside the checkout serves as the mirror, so nothing is downloaded.
ifneq ($(wildcard ../shared/data),)
export COOT_MIRROR ?= $(abspath ../shared/data)
endif

.PHONY: build test lint

build:
	go build -o bin/coot ./cmd/run

test:
	go test ./...

lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt: $$unformatted"; exit 1; }
	go vet ./...
	go tool -modfile=tools/go.mod staticcheck ./...
