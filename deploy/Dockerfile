# Two targets: `cpu` runs everything, and `cuda` is for segmentation on an NVIDIA GPU.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS runtime
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /tmp pardus
# Only /tmp has to be writable.
ENV PATH=/opt/pardus/bin:$PATH HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba PARDUS_MODELS=/models
WORKDIR /tmp
ENTRYPOINT ["pardus"]

FROM runtime AS installer
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3-venv \
    && python3 -m venv /opt/pardus
# The date makes bytecode go by its source's hash. Copying between stages changes files' times.
ENV PIP_NO_CACHE_DIR=1 PIP_NO_DEPS=1 PIP_ONLY_BINARY=:all: SOURCE_DATE_EPOCH=315532800

FROM installer AS build
COPY deploy/requirements.txt .
RUN pip install -r requirements.txt
COPY . /source
RUN pip install --no-build-isolation /source && pardus models /models

FROM installer AS torch-cuda
COPY deploy/requirements-cuda.txt .
RUN pip install --target /packages -r requirements-cuda.txt

FROM installer AS torch-cpu
# The same releases as in requirements-cuda.txt, from PyTorch's index of CPU builds.
ARG TORCH="torch==2.14.1 torchvision==0.29.1"
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --target /packages --index-url "${TORCH_INDEX}" ${TORCH} \
    && rm -rf /packages/torch/include /packages/torch/test

FROM runtime AS cuda
COPY --from=torch-cuda /packages /opt/pardus/lib/python3.11/site-packages
COPY --from=build /models /models
COPY --from=build /opt/pardus /opt/pardus
USER 10001:10001

FROM runtime AS cpu
COPY --from=torch-cpu /packages /opt/pardus/lib/python3.11/site-packages
COPY --from=build /models /models
COPY --from=build /opt/pardus /opt/pardus
# Compile the inner loops for this processor. numba reads only a cache that it can also write.
RUN export NUMBA_CACHE_DIR=/opt/pardus/numba \
    && pardus demo demo \
    && pardus identify demo/photos --out demo/result --method paper \
    && find /tmp -mindepth 1 -delete
ENTRYPOINT ["sh", "-c", "cp -R /opt/pardus/numba /tmp && exec pardus \"$@\"", "pardus"]
USER 10001:10001
