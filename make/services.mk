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
tools: servers .tools/.installed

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

# conda-forge has no NATS. Take the system's, or unpack Debian's package here, which needs no root.
APT := apt-get -qq -o Dir::State::Lists=$(CURDIR)/.tools/apt -o Dir::Cache=$(CURDIR)/.tools/apt \
	-o APT::Sandbox::User=$$(id -un)
.tools/bin/nats-server: | .tools/.servers
	@if found=$$(PATH="$$PATH:/usr/sbin" command -v nats-server); then cp "$$found" $@; \
	else (mkdir -p .tools/apt/partial && cd .tools/apt && $(APT) update \
		&& $(APT) download nats-server && dpkg-deb -x nats-server_*.deb nats) \
		&& mv .tools/apt/nats/usr/sbin/nats-server $@ && rm -r .tools/apt \
	|| { echo "Put nats-server on your PATH ('brew install nats-server', or from" \
		"https://nats.io/download), then run make again."; exit 1; }; fi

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
