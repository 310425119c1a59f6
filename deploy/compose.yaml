# The whole stack on one machine. Run ./make-secrets first; `make compose` does both.
name: pardus

x-confined: &confined
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

x-settings: &settings
  PARDUS_HOST: 0.0.0.0
  PARDUS_DATABASE_URL: ${PARDUS_DATABASE_URL:?run deploy/make-secrets}
  PARDUS_NATS_URL: nats://nats:4222
  PARDUS_NATS_TOKEN: ${PARDUS_NATS_TOKEN:?run deploy/make-secrets}
  PARDUS_S3_URL: ${PARDUS_S3_URL:-http://minio:9000}
  PARDUS_S3_ACCESS_KEY: ${PARDUS_S3_ACCESS_KEY:?run deploy/make-secrets}
  PARDUS_S3_SECRET_KEY: ${PARDUS_S3_SECRET_KEY:?run deploy/make-secrets}

x-pardus: &pardus
  <<: *confined
  image: pardus:cpu
  pull_policy: never
  environment: *settings
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

x-service: &service
  <<: *pardus
  depends_on:
    setup: {condition: service_completed_successfully}
  stop_grace_period: 1m
  networks: {default: {aliases: [metrics]}}
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - |
        from urllib.request import urlopen
        assert b"\npardus_ready 1" in urlopen("http://127.0.0.1:9464/metrics").read()
    interval: 15s
    start_period: 3m

services:
  setup:
    <<: *pardus
    build: {context: .., dockerfile: deploy/Dockerfile, target: cpu}
    command: [setup]
    restart: "no"
    environment:
      <<: *settings
      PARDUS_ADMIN_TOKEN: ${PARDUS_ADMIN_TOKEN:?run deploy/make-secrets}
    depends_on: [nats, minio, postgres]
  gateway:
    <<: *service
    command: [serve, gateway]
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
  segmentation:
    <<: *service
    command: [serve, segmentation]
  features:
    <<: *service
    command: [serve, features]
  scoring:
    <<: *service
    command: [serve, scoring]
  clustering:
    <<: *service
    command: [serve, clustering]

  nats:
    <<: *confined
    image: nats:2.12-alpine
    command: [nats-server, --config, /etc/nats/nats.conf]
    environment:
      TOKEN: ${PARDUS_NATS_TOKEN}
    volumes: ["../k8s/base/nats.conf:/etc/nats/nats.conf:ro", "nats:/data"]
  minio:
    <<: *confined
    image: ${MINIO_IMAGE:-cgr.dev/chainguard/minio:latest}
    command: [server, /data, --address, ":9000"]
    user: "0:0" # which owns a new volume, whatever the image's own user
    cap_drop: [ALL]
    environment:
      MINIO_ROOT_USER: ${PARDUS_S3_ACCESS_KEY}
      MINIO_ROOT_PASSWORD: ${PARDUS_S3_SECRET_KEY}
      MINIO_BROWSER: "off"
      MINIO_CALLHOME_ENABLE: "off"
      MINIO_UPDATE: "off"
    volumes: ["minio:/data"]
  postgres:
    <<: *confined
    image: postgres:18
    command: [postgres, -N, "400"]
    shm_size: 256m
    environment:
      POSTGRES_USER: pardus
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-secrets}
    volumes: ["postgres:/var/lib/postgresql"]

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
  grafana:
    <<: *confined
    image: grafana/grafana:12.2.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/make-secrets}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboard.json
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/pardus.yml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboard.json:ro
      - grafana:/var/lib/grafana

volumes:
  nats:
  minio:
  postgres:
  prometheus:
  grafana:
