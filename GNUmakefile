# Set either on the command line: make install VERSION=0.2.1
VERSION := 0.2.0
ADDRESS := terraform.local/local/spectrumconductor

BINARY := terraform-provider-spectrumconductor
PLATFORM = $(shell go env GOOS)_$(shell go env GOARCH)
GO_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION) -X main.address=$(ADDRESS)'
GO_TOOL := go tool -modfile=internal/tools/go.mod

# Each program is installed on first use into a directory named PACKAGE@VERSION.
TOOLS := .cache/tools
ACTIONLINT := $(TOOLS)/actionlint@1.7.12
GOJQ := $(TOOLS)/gojq@0.12.21
GOLANGCI_LINT := $(TOOLS)/golangci-lint@2.16.0
GORELEASER := $(TOOLS)/goreleaser@2.11.2
OPENTOFU := $(TOOLS)/opentofu@1.11.5
RESTAPI := $(TOOLS)/terraform-provider-restapi@3.0.0
TERRAFORM := $(TOOLS)/terraform@1.15.5

ON_TERRAFORM := TF_ACC_TERRAFORM_PATH="$(CURDIR)/$(TERRAFORM)/bin/terraform"

# CLI=terraform or CLI=opentofu runs the tests on that pinned CLI. Terraform supports every feature, so no test may be skipped on it.
CLI :=
ifeq ($(CLI),terraform)
PINNED_CLI := $(TERRAFORM)/installed
ON_CLI := $(ON_TERRAFORM)
CHECK_SKIPS = $(FAIL_ON_SKIP)
else ifeq ($(CLI),opentofu)
PINNED_CLI := $(OPENTOFU)/installed
ON_CLI := TF_ACC_TERRAFORM_PATH="$(CURDIR)/$(OPENTOFU)/bin/tofu"
else ifneq ($(CLI),)
$(error CLI must be terraform or opentofu)
endif

# gotestsum ends by listing each skipped or failed test with its reason. Go's test cache cannot see the provider
# binary that some tests build, hence -count=1.
# The tests start thousands of short CLI processes, which by default spend much of their time in garbage collection.
GOTESTSUM := GOGC=800 GOMEMLIMIT=4GiB $(GO_TOOL) gotestsum --format-hide-empty-pkg
TEST_FLAGS = -count=1 -parallel 4 -timeout 30m $(ARGS)
FAIL_ON_SKIP := --post-run-command 'sh -c "test $$TESTS_SKIPPED = 0 || { echo No test may be skipped here.; exit 1; }"'
PACKAGES := ./...
SPARK := 3.5.5

# tfplugindocs reads the schema through the terraform on PATH, and older ones leave out list resources and actions.
TFPLUGINDOCS := PATH="$(CURDIR)/$(TERRAFORM)/bin:$$PATH" $(GO_TOOL) tfplugindocs
RENDER_DOCS := $(TFPLUGINDOCS) generate --provider-name $(BINARY) --website-source-dir internal/docs/templates

RUN_GORELEASER = PROVIDER_VERSION=$(VERSION) PROVIDER_ADDRESS=$(ADDRESS) $(GORELEASER)/bin/goreleaser

export CHECKPOINT_DISABLE := 1

# The report examples need jq. On a machine without it, their tests use gojq under that name.
JQ := $(if $(shell command -v jq),,$(GOJQ)/installed)
export PATH := $(PATH):$(CURDIR)/$(GOJQ)/bin

.DEFAULT_GOAL := help
.PHONY: help build install demo simulator test testacc testacc-zos catalogue fmt lint generate check-docs bench \
	test-race test-spark test-hosts test-release dist release

help:
	@awk -F ':.*## ' '/^##@/ { print substr($$0, 5) } /^[a-z-]+:.*## / { printf "  %-16s%s\n", $$1, $$2 }' GNUmakefile

##@ With only Go and make:

demo: ## Show a plan, an apply, drift and its repair against the simulator
	@go run ./internal/cmd/demo

simulator: ## Serve a simulated Conductor on loopback (flags: ARGS=-help)
	@go run ./internal/cmd/simulator $(ARGS)

build: ## Compile the provider into this directory
	$(GO_BUILD) .

install: ## Compile the provider into ~/.terraform.d/plugins, where terraform init and tofu init find it
	$(GO_BUILD) -o "$(HOME)/.terraform.d/plugins/$(ADDRESS)/$(VERSION)/$(PLATFORM)/" .

test: $(JQ) $(PINNED_CLI) ## Run the unit and acceptance tests against the simulator (narrow with PACKAGES and ARGS)
	$(ON_CLI) $(GOTESTSUM) $(CHECK_SKIPS) -- $(TEST_FLAGS) $(PACKAGES)

test-race: $(JQ) $(PINNED_CLI) ## Run them, except for the exhaustive ones, under the race detector, which needs a C compiler
	$(ON_CLI) $(GOTESTSUM) -- $(TEST_FLAGS) -race -short $(PACKAGES)

testacc: ## Run the acceptance tests on the real cluster that the SPECTRUMCONDUCTOR_* variables name
	go test -tags realcluster -count=1 -v -timeout 120m $(ARGS) ./internal/realcluster/...

testacc-zos: ## Run the acceptance test on a real z/OS host, and report the open points
	go test -tags realzos -count=1 -v -timeout 30m -run '^TestAccRealZOSHost' $(ARGS) ./internal/provider/host

##@ With micromamba too, which installs pinned tools into .cache (for the tests above: CLI=terraform or CLI=opentofu):

fmt: $(GOLANGCI_LINT)/installed $(TERRAFORM)/installed ## Format the Go code and the examples
	$(GOLANGCI_LINT)/bin/golangci-lint fmt
	$(TERRAFORM)/bin/terraform fmt -recursive examples

lint: $(GOLANGCI_LINT)/installed $(ACTIONLINT)/installed $(GORELEASER)/installed ## Check the code, the modules, the workflows and the release configuration
	$(GOLANGCI_LINT)/bin/golangci-lint run
	$(GOLANGCI_LINT)/bin/golangci-lint run --build-tags realcluster ./internal/realcluster/...
	go vet -tags realspark,release,realhost,realzos ./...
	go vet -tags realcluster ./internal/realcluster/...
	$(ACTIONLINT)/bin/actionlint
	$(RUN_GORELEASER) check
	go -C internal/tools mod tidy -diff
	go mod tidy -diff

generate: $(TERRAFORM)/installed ## Write docs/ from the schemas, the examples and internal/docs/templates
	$(RENDER_DOCS)

check-docs: $(TERRAFORM)/installed ## Fail if docs/ is stale or invalid, or an example is not formatted
	$(RENDER_DOCS) --rendered-website-dir .cache/docs
	@diff -ru -x images docs .cache/docs || { echo 'docs/ is stale: run make generate.' >&2; exit 1; }
	$(TFPLUGINDOCS) validate --provider-name $(BINARY)
	$(TERRAFORM)/bin/terraform fmt -check -diff -recursive examples

test-spark: $(TERRAFORM)/installed ## Check the rules, the file edits and the heap models against real Spark
	$(ON_TERRAFORM) go test -tags realspark -timeout 90m $(ARGS) ./internal/realspark/...

test-hosts: $(TERRAFORM)/installed ## Apply to a real sshd, master and worker on loopback (all releases: SPARK=2.4.6,3.5.5,4.1.2)
	$(ON_TERRAFORM) go test -tags realhost -count=1 -parallel 1 -timeout 30m -run '^TestAccRealHost' $(ARGS) ./internal/e2e -spark $(SPARK)

catalogue: ## Rebuild the catalogue of Spark's settings
	go run ./internal/cmd/catalogue

bench: $(TERRAFORM)/installed $(RESTAPI)/installed ## Measure the provider beside the generic REST provider (flags: ARGS=-help)
	$(ON_TERRAFORM) RESTAPI_PROVIDER="$$(find "$(CURDIR)/$(RESTAPI)/plugins" -type f -name 'terraform-provider-restapi*')" \
		go run ./internal/cmd/bench $(ARGS)

dist: $(GORELEASER)/installed ## Build unsigned zips for every platform into dist/
	$(RUN_GORELEASER) release --clean --snapshot --skip=sign

test-release: dist $(TERRAFORM)/installed $(OPENTOFU)/installed ## Install from dist/, and from a clone of HEAD, on both CLIs
	PATH="$(CURDIR)/$(TERRAFORM)/bin:$(CURDIR)/$(OPENTOFU)/bin:$$PATH" \
		$(GOTESTSUM) $(FAIL_ON_SKIP) -- $(TEST_FLAGS) -tags release -run '^TestRelease' ./internal/e2e

release: $(GORELEASER)/installed ## Publish the current tag on GitHub, signed if GPG_FINGERPRINT names a key
	PUBLISH=1 $(RUN_GORELEASER) release --clean $(if $(GPG_FINGERPRINT),,--skip=sign) $(ARGS)

# golangci-lint is compiled here, because it must be built with the Go release that it checks.
$(TOOLS)/golangci-lint@%/installed:
	GOBIN="$(CURDIR)/$(@D)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$*
	@touch $@

# Unlike jq, gojq does not search the directory of the main program for modules.
$(TOOLS)/gojq@%/installed:
	GOBIN="$(CURDIR)/$(@D)/bin" go install github.com/itchyny/gojq/cmd/gojq@v$*
	printf '#!/bin/sh\nexec gojq -L "%s" "$$@"\n' "$(CURDIR)/examples/reports" >$(@D)/bin/jq
	chmod +x $(@D)/bin/jq
	@touch $@

$(TOOLS)/%/installed:
	@command -v micromamba >/dev/null || { \
		echo 'This target installs $* from conda-forge with micromamba, which is not on PATH.' >&2; \
		echo 'Install it first: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html' >&2; \
		exit 1; }
	rm -rf $(@D)
	micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$(CURDIR)/$(@D)" $(subst @,==,$*)
	@touch $@
