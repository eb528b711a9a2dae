# docker build --target server --tag rbserve-server:0.8.0 .
# docker build --target trainer --tag rbserve-trainer:0.8.0 .
# The work is in packaging/image, which the tests run with no container engine.
FROM debian:12-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl
WORKDIR /src
COPY environment.yml .
COPY tools/dev tools/
RUN tools/dev setup
COPY . .
RUN tools/dev build && packaging/image server /server && packaging/image trainer /trainer

# rb-trainer and rb-client, with a shell.
FROM debian:12-slim AS trainer
COPY --from=build /trainer/opt/rbserve /opt/rbserve
ENV PATH=/opt/rbserve/bin:/usr/bin:/bin LD_LIBRARY_PATH=/opt/rbserve/lib
ENV SSL_CERT_FILE=/opt/rbserve/ssl/cacert.pem GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=/opt/rbserve/ssl/cacert.pem
USER 10001:10001
ENTRYPOINT ["rb-trainer"]

# rb-server and what it loads, and nothing else.
FROM scratch AS server
COPY --from=build /server /
ENV PATH=/opt/rbserve/bin LD_LIBRARY_PATH=/opt/rbserve/lib
USER 10001:10001
EXPOSE 50051
ENTRYPOINT ["rb-server"]
