# kassay on this machine's GPUs, and with `--profile monitoring` also Prometheus and Grafana.
# docs/install.md has the first steps, which make the tokens.
name: kassay

services:
  kassay:
    build: {context: .., dockerfile: deploy/Dockerfile}
    image: kassay
    restart: unless-stopped
    init: true
    stop_grace_period: 60s
    # Plain HTTP is safe only while the port is on the host's loopback. Put a proxy with TLS before any other.
    ports: ["127.0.0.1:8080:8080"]
    environment: {KASSAY_TLS_PROXY: "true"}
    volumes: ["results:/data"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Without a GPU, remove this section, and the CPU engine runs the kernels.
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v2.53.0
    restart: unless-stopped
    secrets: [metrics-token]
    volumes: ["./prometheus.yaml:/etc/prometheus/prometheus.yml:ro", "metrics:/prometheus"]

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:11.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/kassay.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/kassay.yaml:ro
      - ./grafana/kassay.json:/etc/grafana/boards/kassay.json:ro

secrets:
  metrics-token: {file: ./metrics-token}

volumes:
  results:
  metrics:
