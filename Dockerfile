# The binary needs the C library that it was built on, so both are of one Debian release.
ARG RUST_IMAGE=rust:1.95-slim-trixie
ARG BASE_IMAGE=debian:trixie-slim

FROM ${RUST_IMAGE} AS build
WORKDIR /src
COPY . .
# Only the binary is kept, or each build would leave a layer of gigabytes in the cache.
RUN cargo build --release --locked --bin vppflow && mv target/release/vppflow / && rm -r target

FROM ${BASE_IMAGE}
COPY --from=build /vppflow /usr/local/bin/
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# A new volume takes its owner from the directory that it covers.
RUN mkdir -p /var/lib/vppflow /var/lib/vppflow-archive && chown 10001:10001 /var/lib/vppflow*
USER 10001:10001
ENV VPPFLOW_DIR=/var/lib/vppflow VPPFLOW_METRICS=0.0.0.0:9464 VPPFLOW_LOG_FORMAT=json
EXPOSE 9464
# A worker with an empty directory is not ready until it has folded the journal.
HEALTHCHECK --interval=5s --timeout=10s --start-period=10m CMD ["vppflow", "ready"]
ENTRYPOINT ["vppflow"]
CMD ["worker"]
