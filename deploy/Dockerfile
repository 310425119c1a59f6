# Two targets: `cpu` runs everything, and `cuda` is for segmentation on an NVIDIA GPU.
ARG BASE=docker.io/library/python:3.14-slim

FROM ${BASE} AS runtime
# That image leaves out the standard library's bytecode, and a container could not write it.
RUN python3 -m compileall -q -x '/tests?/' "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')" \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /tmp pardus
# Only /tmp has to be writable.
ENV PATH=/opt/pardus/bin:$PATH HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba PARDUS_MODELS=/models
WORKDIR /tmp
ENTRYPOINT ["pardus"]

FROM runtime AS installer
RUN python3 -m venv /opt/pardus
# The date makes bytecode go by its source's hash. Copying between stages changes files' times.
ENV PIP_NO_CACHE_DIR=1 PIP_NO_DEPS=1 PIP_ONLY_BINARY=:all: SOURCE_DATE_EPOCH=315532800

FROM installer AS build
RUN apt-get update && apt-get install --yes --no-install-recommends g++
COPY deploy/requirements.txt .
# PyMaxflow has no wheel for this Python, so it is compiled last, with the locked tools.
RUN grep -v ^pymaxflow== requirements.txt > wheels.txt \
    && pip install -r wheels.txt \
    && pip install --no-binary pymaxflow --no-build-isolation -r requirements.txt \
    && pip uninstall --yes cython
COPY . /source
RUN pip install --no-build-isolation /source && pardus models /models

FROM installer AS torch-cuda
COPY deploy/requirements-cuda.txt .
RUN pip install --target /packages -r requirements-cuda.txt

FROM installer AS torch-cpu
# The same releases as in requirements-cuda.txt, from PyTorch's index of CPU builds.
ARG TORCH="torch==2.16.0 torchvision==0.29.2"
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --target /packages --index-url "${TORCH_INDEX}" ${TORCH} \
    && rm -rf /packages/torch/include /packages/torch/test

FROM runtime AS cuda
COPY --from=torch-cuda /packages /opt/pardus/lib/python3.14/site-packages
COPY --from=build /models /models
COPY --from=build /opt/pardus /opt/pardus
USER 10001:10001

FROM runtime AS cpu
COPY --from=torch-cpu /packages /opt/pardus/lib/python3.14/site-packages
COPY --from=build /models /models
COPY --from=build /opt/pardus /opt/pardus
# Compile the inner loops for this processor. numba reads only a cache that it can also write.
RUN export NUMBA_CACHE_DIR=/opt/pardus/numba \
    && pardus demo demo \
    && pardus identify demo/photos --out demo/result --method paper \
    && find /tmp -mindepth 1 -delete
ENTRYPOINT ["sh", "-c", "cp -R /opt/pardus/numba /tmp && exec pardus \"$@\"", "pardus"]
USER 10001:10001
