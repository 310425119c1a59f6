MICROMAMBA ?= micromamba
STACK ?= stack
TOOLS := minio-server 'postgresql=18' seaweedfs buf grpcurl \
	kustomize kubernetes-client kubernetes-server etcd docker-compose prometheus

PROTOC := $(BIN)/python -m grpc_tools.protoc --proto_path=proto

.PHONY: tools up chaos proto check-proto

tools: .tools/.installed .tools/bin/nats-server

.tools/.installed:
	@command -v $(MICROMAMBA) >/dev/null || { echo "make tools needs micromamba, a single" \
		"program: 'brew install micromamba', 'conda install -c conda-forge micromamba', or see" \
		"https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html." \
		"To use conda or mamba instead: make tools MICROMAMBA=conda"; exit 1; }
	$(MICROMAMBA) create --yes --prefix $(CURDIR)/.tools --override-channels \
		--channel conda-forge $(TOOLS)
	touch $@

# NATS is the system's own, or else Debian's package unpacked here, which needs no root.
.tools/bin/nats-server: | .tools/.installed
	@if found=$$(PATH="$$PATH:/usr/sbin" command -v nats-server); then cp "$$found" $@; \
	else (cd .tools && apt-get download nats-server && dpkg-deb -x nats-server_*.deb nats \
		&& mv nats/usr/sbin/nats-server bin/ && rm -r nats nats-server_*.deb) \
	|| { echo "Install nats-server ('brew install nats-server', or 'apt-get update' on" \
		"Debian and Ubuntu), then run make tools again."; exit 1; }; fi

up: install tools
	$(BIN)/pardus up $(STACK)

chaos: dev tools
	PARDUS_CHAOS_PHOTOS=500 $(BIN)/pytest -s tests/services/test_chaos.py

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
