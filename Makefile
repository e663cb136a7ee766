# The latest v1.2.3 tag, without its v.
VERSION ?= $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo 0.0.0-dev))
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist

.PHONY: build test lint bench dist

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-X main.version=$(VERSION)' -o exec-mcp .

test:
	go test -race ./...

lint:
	golangci-lint run ./...

bench:
	go run ./e2e/bench

dist:
	go run ./internal/dist -version '$(VERSION)' -out '$(DIST)' $(PLATFORMS)
