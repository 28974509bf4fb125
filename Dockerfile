# An image with uat and its gRPC library. Add what your app needs, or copy uat into your own image:
#   COPY --from=uat /opt/uat /usr/local
FROM rust:1.95-trixie AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv
WORKDIR /src
COPY . .
RUN scripts/dist \
    && mkdir /unpacked /opt/uat \
    && tar -xzf dist/uat-*.tar.gz -C /unpacked --strip-components 1 \
    && cp -R /unpacked/bin /unpacked/lib /opt/uat/ \
    && install -D -m 644 LICENSE /opt/uat/share/doc/uat/LICENSE

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/uat /opt/uat
# A link, since a login shell would drop a folder added to PATH.
RUN ln -s /opt/uat/bin/uat /usr/local/bin/uat
WORKDIR /project
# No ENTRYPOINT: CI systems start a shell in a job's image.
CMD ["uat", "run"]
