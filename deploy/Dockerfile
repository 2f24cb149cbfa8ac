# An example that has not been built or run. From the top of the repository:
#   docker build --file deploy/Dockerfile --tag prism .

FROM rust:1.96-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package prism-review

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home prism \
    && install --directory --owner prism /srv/prism
COPY --from=build /src/target/release/prism /usr/local/bin/prism

# Settings, rubrics, tokens, installed lenses, archives and the audit log are all under here.
ENV PRISM_HOME=/srv/prism
VOLUME /srv/prism
USER 10001
EXPOSE 8417
ENTRYPOINT ["prism"]
CMD ["serve", "--listen", "0.0.0.0:8417", "--tls-cert", "/run/tls/tls.crt", "--tls-key", "/run/tls/tls.key"]
