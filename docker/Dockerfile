# Two images, which differ in their build of torch. From the repository's root:
#   docker build -f docker/Dockerfile --target cpu -t pocketzero:cpu .
#   docker build -f docker/Dockerfile --target cuda -t pocketzero:cuda .
FROM python:3.14-slim-trixie AS base
# The engine is compiled on first use, for the CPU that the container finds.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 pocketzero && install -d -o pocketzero /data
COPY constraints.txt /source/
ENV PIP_CONSTRAINT=/source/constraints.txt

FROM base AS cpu
# hadolint ignore=DL3013
RUN pip install --no-cache-dir --index-url https://download.pytorch.org/whl/cpu torch
COPY . /source
RUN pip install --no-cache-dir "/source[cluster]"
USER 1000
WORKDIR /data
CMD ["pocketzero", "--help"]

# Torch's default build brings CUDA's libraries. The host needs NVIDIA's container toolkit.
FROM base AS cuda
COPY . /source
RUN pip install --no-cache-dir "/source[cluster]"
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000
WORKDIR /data
CMD ["pocketzero", "--help"]
