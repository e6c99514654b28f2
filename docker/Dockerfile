# The sensegraph program, for use with the external server in NEO4J_URI. The image contains no Java.
# Build from the repository's root: docker build -f docker/Dockerfile -t sensegraph .
FROM python:3.15 AS build
COPY . /source
RUN python -m venv /opt/sensegraph && /opt/sensegraph/bin/pip install --no-cache-dir /source

FROM python:3.15-slim
COPY --from=build /opt/sensegraph /opt/sensegraph
# Writable by any user id, so that the container can run as the owner of the mounted corpus.
RUN install -d -m 1777 /cache /corpus
ENV PATH=/opt/sensegraph/bin:$PATH \
    HOME=/cache \
    SENSEGRAPH_CACHE=/cache/sensegraph \
    NUMBA_CACHE_DIR=/cache/numba
USER 1000:1000
WORKDIR /corpus
ENTRYPOINT ["sensegraph"]
CMD ["--help"]
