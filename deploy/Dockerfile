# From the repository's root: docker build -f deploy/Dockerfile -t lastgasp:0.2.0 .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN deploy/build-static.sh /image && mkdir /state

FROM scratch
COPY --from=build /image /
# A new Docker volume takes its owner from the directory that it covers.
COPY --from=build --chown=65532:65532 /state /var/lib/lastgasp
USER 65532:65532
EXPOSE 9477
ENTRYPOINT ["/lastgasp"]
CMD ["serve", "--listen", "0.0.0.0:9477", "--state-dir", "/var/lib/lastgasp"]
