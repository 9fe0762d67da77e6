# docker compose up -d --scale award=3    one server, workers for each role, and the console
# docker compose up -d worker             one server, and workers with every role
# docker compose up -d cluster-worker     three servers, and workers with every role
# docker compose up -d gateway alerts     also a gateway and an alert forwarder, once they are set up
#
# First run `deploy/users add worker console admin`. docs/deploy.md has the settings.

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "5" }

x-server: &server
  <<: *confined
  # The Alpine variant, since the health check needs its wget.
  image: ${VPPFLOW_NATS_IMAGE:-nats:2.14-alpine}
  user: "10001:10001"
  restart: unless-stopped
  stop_grace_period: 1m
  depends_on:
    prepare: { condition: service_completed_successfully }
  healthcheck:
    # BusyBox's wget would ask a proxy that Docker has put in the environment, whatever no_proxy says.
    test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
    interval: 5s
    timeout: 10s
    start_period: 10m

x-settings: &settings
  VPPFLOW_NATS: nats://nats:4222
  VPPFLOW_LOG: ${VPPFLOW_LOG:-}
  VPPFLOW_THREADS: ${VPPFLOW_THREADS:-}
  VPPFLOW_SHARDS: ${VPPFLOW_SHARDS:-}
  VPPFLOW_INPUT_BYTES: ${VPPFLOW_INPUT_BYTES:-}
  VPPFLOW_OUTPUT_BYTES: ${VPPFLOW_OUTPUT_BYTES:-}
  VPPFLOW_BUCKET_BYTES: ${VPPFLOW_BUCKET_BYTES:-}
  VPPFLOW_ARCHIVE: ${VPPFLOW_ARCHIVE:-/var/lib/vppflow-archive}

x-worker: &worker
  <<: *confined
  image: &image ${VPPFLOW_IMAGE:-vppflow:local}
  environment: *settings
  env_file: ${VPPFLOW_SECRETS:-./deploy/secrets}/worker.env
  restart: unless-stopped
  # The state has no name and the port no number, so each replica gets its own.
  volumes: [/var/lib/vppflow, "archive:/var/lib/vppflow-archive"]
  ports: ["127.0.0.1::9464"]
  depends_on:
    nats: { condition: service_healthy }

x-console: &console
  <<: *confined
  image: *image
  # Within its container it must listen on every interface, so it takes keys and never names.
  command: console --listen 0.0.0.0:8480
  env_file: ${VPPFLOW_SECRETS:-./deploy/secrets}/console.env
  restart: unless-stopped
  # A backtest is a child process, and keeps its files there.
  tmpfs: ["/tmp:size=256m,mode=1777"]
  init: true
  healthcheck:
    test: [CMD, vppflow, ready, --metrics, "127.0.0.1:8480"]

x-connector: &connector
  <<: *confined
  image: *image
  restart: unless-stopped
  ports: ["127.0.0.1::9464"]

x-gateway: &gateway
  <<: *connector
  command: gateway /etc/vppflow/gateway.toml --metrics 0.0.0.0:9464
  env_file: ${VPPFLOW_GATEWAY_ENV:-./deploy/no-user.env}
  # Two for each unit, and one for each Modbus device.
  ulimits:
    nofile: ${VPPFLOW_GATEWAY_FILES:-16384}

x-alerts: &alerts
  <<: *connector
  command: alerts --metrics 0.0.0.0:9464
  env_file: ${VPPFLOW_ALERTS_ENV:-./deploy/no-user.env}

services:
  # Builds the workers' image, once for all of them. Then it hands the servers' volumes to their
  # user, which the NATS image would leave to root.
  prepare:
    <<: *confined
    image: *image
    build:
      context: .
      args: [RUST_IMAGE, BASE_IMAGE]
    user: "0"
    cap_add: [CHOWN]
    network_mode: none
    entrypoint: [sh, -c, "chown 10001:10001 /stores/*"]
    healthcheck: { disable: true }
    volumes: ["nats:/stores/0", "nats-1:/stores/1", "nats-2:/stores/2", "nats-3:/stores/3"]

  nats:
    <<: *server
    command: nats-server --addr 0.0.0.0 --config /etc/nats/server.conf
    volumes:
      - &configuration ./deploy/nats:/etc/nats:ro
      - &accounts ${VPPFLOW_SECRETS:-./deploy/secrets}/nats:/etc/secrets/nats:ro
      - nats:/var/lib/nats
    ports: ["127.0.0.1:${VPPFLOW_NATS_PORT:-4222}:4222"]

  bid:
    <<: *worker
    command: worker bid
  award:
    <<: *worker
    command: worker award
  execution:
    <<: *worker
    command: worker execution
  metering:
    <<: *worker
    command: worker metering
  approval:
    <<: *worker
    command: worker approval

  console:
    <<: *console
    environment: &console-settings
      VPPFLOW_NATS: nats://nats:4222
      VPPFLOW_LOG: ${VPPFLOW_LOG:-}
      VPPFLOW_PUBLIC_URL: ${VPPFLOW_PUBLIC_URL:-}
    ports: ["127.0.0.1:${VPPFLOW_CONSOLE_PORT:-8480}:8480"]
    depends_on:
      nats: { condition: service_healthy }

  gateway:
    <<: *gateway
    profiles: [gateway]
    environment: &gateway-settings
      VPPFLOW_NATS: nats://nats:4222
      VPPFLOW_LOG: ${VPPFLOW_LOG:-}
    volumes:
      - &gateway-files ${VPPFLOW_SECRETS:-./deploy/secrets}/gateway:/etc/vppflow:ro
      - gateway:/var/lib/vppflow
    depends_on:
      nats: { condition: service_healthy }

  alerts:
    <<: *alerts
    profiles: [alerts]
    environment: *console-settings
    volumes:
      - &alerts-files ${VPPFLOW_SECRETS:-./deploy/secrets}/alerts:/etc/vppflow:ro
      - alerts:/var/lib/vppflow
    depends_on:
      nats: { condition: service_healthy }

  worker:
    <<: *worker
    profiles: [all-roles]
    deploy: { replicas: 2 }

  # The cluster is a system of its own, and shares nothing with `nats`.
  nats-1:
    <<: *server
    profiles: [cluster]
    command: nats-server --addr 0.0.0.0 --config /etc/nats/cluster.conf --name nats-1
    volumes: [*configuration, *accounts, "nats-1:/var/lib/nats"]
    ports: ["127.0.0.1:${VPPFLOW_NATS_1_PORT:-4223}:4222"]
  nats-2:
    <<: *server
    profiles: [cluster]
    command: nats-server --addr 0.0.0.0 --config /etc/nats/cluster.conf --name nats-2
    volumes: [*configuration, *accounts, "nats-2:/var/lib/nats"]
    ports: ["127.0.0.1:${VPPFLOW_NATS_2_PORT:-4224}:4222"]
  nats-3:
    <<: *server
    profiles: [cluster]
    command: nats-server --addr 0.0.0.0 --config /etc/nats/cluster.conf --name nats-3
    volumes: [*configuration, *accounts, "nats-3:/var/lib/nats"]
    ports: ["127.0.0.1:${VPPFLOW_NATS_3_PORT:-4225}:4222"]

  cluster-worker:
    <<: *worker
    profiles: [cluster]
    deploy: { replicas: 2 }
    environment:
      <<: *settings
      VPPFLOW_NATS: &cluster nats://nats-1:4222,nats://nats-2:4222,nats://nats-3:4222
      VPPFLOW_REPLICAS: "3"
    depends_on: &servers
      nats-1: { condition: service_healthy }
      nats-2: { condition: service_healthy }
      nats-3: { condition: service_healthy }

  cluster-console:
    <<: *console
    profiles: [cluster]
    environment:
      <<: *console-settings
      VPPFLOW_NATS: *cluster
    ports: ["127.0.0.1:${VPPFLOW_CLUSTER_CONSOLE_PORT:-8481}:8480"]
    depends_on: *servers

  cluster-gateway:
    <<: *gateway
    profiles: [cluster]
    environment:
      <<: *gateway-settings
      VPPFLOW_NATS: *cluster
    volumes: [*gateway-files, "cluster-gateway:/var/lib/vppflow"]
    depends_on: *servers

  cluster-alerts:
    <<: *alerts
    profiles: [cluster]
    environment:
      <<: *console-settings
      VPPFLOW_NATS: *cluster
    volumes: [*alerts-files, "cluster-alerts:/var/lib/vppflow"]
    depends_on: *servers

volumes:
  alerts:
  archive:
  cluster-alerts:
  cluster-gateway:
  gateway:
  nats:
  nats-1:
  nats-2:
  nats-3:
