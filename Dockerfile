# Untested: no Docker engine was at hand when this was written. docs/install.md has the commands.

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN LIBSQLITE3_FLAGS=-DHAVE_FDATASYNC=1 cargo build --release --locked --bin anteroom

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
        libreoffice-writer libreoffice-calc libreoffice-impress \
        fonts-noto-cjk fonts-liberation2 fonts-crosextra-carlito fonts-crosextra-caladea \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --user-group --uid 717 --home-dir /var/lib/anteroom anteroom \
    && install -d -o anteroom -g anteroom -m 700 /var/lib/anteroom
COPY --from=build /source/target/release/anteroom /usr/local/bin/

USER 717:717
# A published port reaches only a server that listens on the container's own address.
ENV ANTEROOM_DATA=/var/lib/anteroom ANTEROOM_LISTEN=0.0.0.0:7117
VOLUME /var/lib/anteroom
EXPOSE 7117
ENTRYPOINT ["anteroom"]
CMD ["serve"]
