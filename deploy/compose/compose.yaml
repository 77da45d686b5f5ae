# The whole path on one machine. docs/deployment.md walks through it.
name: lastgasp

services:
  # Copies the binary to a volume, so that the app's image stays as it is.
  install:
    build: &lastgasp
      context: ../..
      dockerfile: deploy/Dockerfile
    # The image's user owns this directory, and so a new volume that covers it.
    command: [install, /var/lib/lastgasp]
    volumes: ["binary:/var/lib/lastgasp"]

  app:
    image: node:24-slim
    user: node
    entrypoint: [/.lastgasp/lastgasp, run, --]
    command: [node, /app/server.cjs]
    volumes:
      - binary:/.lastgasp:ro
      - ./app/server.cjs:/app/server.cjs:ro
    environment:
      LASTGASP_SERVICE: orders
      LASTGASP_PUSH: http://hub:9477
      LASTGASP_TOKEN: &token ${LASTGASP_TOKEN:?set LASTGASP_TOKEN to a secret of your choice}
      LASTGASP_LISTEN: 0.0.0.0:9477
      LASTGASP_DEADLINE: 12s
      LASTGASP_GRACE: 15s
    # Docker's default of 10 s would kill the app before its deadline.
    stop_grace_period: 15s
    depends_on:
      install: { condition: service_completed_successfully }
      # Also stops the app first, while the hub can still hear it.
      hub: { condition: service_started }

  hub:
    build: *lastgasp
    environment:
      LASTGASP_TOKEN: *token
      OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
    volumes: ["hub:/var/lib/lastgasp"]
    ports: ["127.0.0.1:9477:9477"]
    depends_on: [jaeger]

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    volumes: ["../prometheus/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro"]
    ports: ["127.0.0.1:9093:9093"]

  jaeger:
    image: jaegertracing/jaeger:2.10.0
    ports: ["127.0.0.1:16686:16686"]

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: *token
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/shutdown.json
    volumes:
      - ./grafana/datasources.yml:/etc/grafana/provisioning/datasources/lastgasp.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/lastgasp.yml:ro
      - ../../dashboards/shutdown.json:/etc/grafana/dashboards/shutdown.json:ro
    ports: ["127.0.0.1:3000:3000"]

volumes:
  binary:
  hub:
