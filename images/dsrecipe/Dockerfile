# dsrecipe with the clients that lock and bundle use. From the top of the source:
#   docker build --file images/dsrecipe/Dockerfile --tag dsrecipe .
# Behind a private CA, add --secret id=ca,src=FILE.
#
# Debian's archive drops old versions, so these are not pinned.
# hadolint global ignore=DL3008
ARG BASE=docker.io/library/debian:12-slim

FROM $BASE AS package
WORKDIR /source
COPY src/install/packages.txt .
RUN awk '$1 == "build" { print $2 }' packages.txt >debs && apt-get update \
    && xargs --arg-file debs apt-get install --yes --no-install-recommends ca-certificates dpkg-dev python3-venv
COPY CHANGELOG.md LICENSE Makefile README.md ./
COPY docs docs
COPY recipes recipes
COPY templates templates
COPY src src
ARG PIP_INDEX_URL
RUN --mount=type=secret,id=ca if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi && make deb

FROM $BASE
RUN --mount=type=bind,from=package,source=/source/build,target=/run/build \
    apt-get update && apt-get install --yes --no-install-recommends /run/build/dsrecipe_*.deb dnf git gpg mmdebstrap \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /work
ENTRYPOINT ["dsrecipe"]
CMD ["--help"]
