BUILDER ?= docker
TARGET ?= cpu
IMAGE ?= pardus:$(TARGET)
COMPOSE ?= docker compose

.PHONY: image compose lock check-k8s check-deploy check-image store-fixture

image:
	$(BUILDER) build --file deploy/Dockerfile --target $(TARGET) --tag $(IMAGE) $(BUILD_FLAGS) .

compose: image
	deploy/make-secrets
	$(COMPOSE) --file deploy/compose.yaml up --detach

lock: .venv/pyvenv.cfg
	$(BIN)/python deploy/lock.py $(UV)

check-k8s: dev tools
	$(BIN)/pytest tests/deploy/test_kubernetes.py tests/deploy/test_pods.py

check-deploy: dev tools
	$(BIN)/pytest tests/deploy

# After `make image BUILDER=buildah`.
check-image: dev
	PARDUS_IMAGE=$(IMAGE) $(BIN)/pytest -s tests/deploy/test_image.py

# Run once for a release. The stores of earlier releases are never made again.
store-fixture: dev
	$(BIN)/python -m tests.deploy.survey
