# The first of these that is installed.
MAMBA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
STACK ?= stack
SERVERS := minio-server 'postgresql=18'
CHECKERS := seaweedfs buf grpcurl kustomize kubernetes-client kubernetes-server etcd \
	docker-compose prometheus
FROM_CONDA_FORGE := --yes --quiet --prefix $(CURDIR)/.tools --override-channels --channel conda-forge

PROTOC := $(BIN)/python -m grpc_tools.protoc --proto_path=proto

.PHONY: servers tools up chaos bench-services proto check-proto

servers: .tools/.servers .tools/bin/nats-server
tools: servers .tools/.installed .tools/bin/promtool

.tools/.servers:
	@test -n "$(MAMBA)" || { echo "This needs micromamba, mamba or conda. micromamba is one" \
		"program and needs no root: 'brew install micromamba', or see" \
		"https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"; exit 1; }
	rm -rf .tools
	$(MAMBA) create $(FROM_CONDA_FORGE) $(SERVERS)
	touch $@

.tools/.installed: | .tools/.servers
	$(MAMBA) install $(FROM_CONDA_FORGE) $(CHECKERS)
	touch $@

# conda-forge lacks these two. Take the system's, or unpack Debian's package, which needs no root.
UNPACKED = .tools/apt-$(@F)
APT = apt-get -qq -o Dir::State::Lists=$(CURDIR)/$(UNPACKED) -o Dir::Cache=$(CURDIR)/$(UNPACKED) \
	-o APT::Sandbox::User=$$(id -un)
.tools/bin/nats-server: PACKAGES := nats-server
.tools/bin/promtool: PACKAGES := '~n^promtool$$' '~n^prometheus$$' # Debian 12 has only the second.
.tools/bin/nats-server .tools/bin/promtool: | .tools/.servers
	@if found=$$(PATH="$$PATH:/usr/sbin" command -v $(@F)); then cp "$$found" $@; \
	else (mkdir -p $(UNPACKED)/partial && cd $(UNPACKED) && $(APT) update \
		&& $(APT) download $(PACKAGES) && for deb in *.deb; do dpkg-deb -x $$deb files; done) \
		&& mv $(UNPACKED)/files/usr/*bin/$(@F) $@ && rm -r $(UNPACKED) \
	|| { echo "Put $(@F) on your PATH, then run make again. Homebrew has nats-server, and" \
		"promtool in prometheus."; exit 1; }; fi

up: install servers
	$(BIN)/pardus up $(STACK)

chaos: dev tools
	PARDUS_CHAOS_PHOTOS=500 $(BIN)/pytest -s tests/services/test_chaos.py

bench-services: dev servers
	$(BIN)/python -m benchmarks.services
	$(BIN)/python -m benchmarks.parity leopards --orders 3
	$(BIN)/python -m benchmarks.parity tigers

# $(call stubs,FOLDER) writes FOLDER/pardus/v1.
stubs = $(PROTOC) --python_out=$(1) --pyi_out=$(1) proto/pardus/v1/*.proto && \
	$(PROTOC) --plugin=$(BIN)/protoc-gen-mypy_grpc --grpc_python_out=$(1) \
		--mypy_grpc_out=quiet,only_sync:$(1) $$(grep -l '^service ' proto/pardus/v1/*.proto)

proto: dev tools
	.tools/bin/buf format --write proto
	$(call stubs,shared)

check-proto: dev tools
	.tools/bin/buf lint proto
	.tools/bin/buf format --diff --exit-code proto
	rm -rf build/stubs && mkdir -p build/stubs
	$(call stubs,build/stubs)
	@diff -rq --exclude='__*' build/stubs/pardus/v1 shared/pardus/v1 \
		|| { echo "The generated stubs are out of date: run make proto"; exit 1; }

lint: check-proto
test: tools
