# For amd64 and arm64.
ARG BASE_IMAGE=python:3.15-slim
FROM $BASE_IMAGE

RUN useradd --uid 8470 --user-group --home-dir /data --shell /usr/sbin/nologin edgewatch \
    && install -d -o edgewatch -g edgewatch -m 700 /data

COPY packaging/requirements.txt /usr/src/edgewatch/
RUN python3 -m venv /opt/edgewatch \
    && /opt/edgewatch/bin/pip install --no-cache-dir --only-binary :all: -r /usr/src/edgewatch/requirements.txt
COPY . /usr/src/edgewatch
RUN /opt/edgewatch/bin/pip install --no-cache-dir --no-deps /usr/src/edgewatch

# Kernels depend on the processor, so they are compiled at the first start, into the volume.
ENV PATH=/opt/edgewatch/bin:$PATH XDG_CACHE_HOME=/data/.cache EDGEWATCH_PORT=8470
VOLUME /data
EXPOSE 8470
HEALTHCHECK --start-period=15m --timeout=15s CMD ["python3", "-I", "-m", "edge.container.health"]

# Home Assistant's Supervisor gives BUILD_ARCH. Its volume is root's, so an add-on starts as root and gives that up.
ARG BUILD_ARCH
ARG ADDON_USER=${BUILD_ARCH:+root}
USER ${ADDON_USER:-edgewatch}
ENTRYPOINT ["edgewatch"]
CMD ["container"]
