# An image for `--agent-image`, where the engine cannot run the quorate that drives it, as on a Mac. It is for the engine's
# own architecture:
#
#   docker build --file ci/agent.Dockerfile --tag quorate-agent .
FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends protobuf-compiler libprotobuf-dev
WORKDIR /source
COPY . .
RUN cargo build --locked --release --bin quorate

FROM debian:12-slim
COPY --from=build /source/target/release/quorate /usr/local/bin/quorate
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/quorate"]
