# Build from the top of the repository: docker build -f deploy/Dockerfile -t kassay .

FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
# The packages and the toolkit change less often than the sources, so they get a layer of their own.
COPY scripts scripts
RUN scripts/install-packages.sh build package && scripts/find-toolkit.sh
COPY . .
RUN make package CMAKE_FLAGS=-DKASSAY_TESTS=OFF

FROM debian:12-slim
COPY --from=build /src/.toolkit /usr/lib/kassay/cuda
COPY --from=build /src/build/kassay_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/kassay_*.deb ca-certificates curl g++ python3-venv \
    && rm -rf /tmp/kassay_*.deb /var/lib/apt/lists/* \
    && useradd --system --uid 900 kassay \
    && install -d -o kassay /data
RUN PIP_NO_CACHE_DIR=1 kassay setup --for-gpu --folder /opt/kassay/python
ENV KASSAY_PYTHON=/opt/kassay/python/bin/python

# NVIDIA's container toolkit mounts the host's driver when it sees this.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
ENV KASSAY_DB=/data/kassay.db KASSAY_TOKENS=/data/tokens KASSAY_LISTEN=0.0.0.0:8080
USER kassay
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK CMD ["curl", "--fail", "--silent", "--output", "/dev/null", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["kassay"]
CMD ["serve"]
