# docs/deployment.md says how to fill .env. Nothing has a default password, and every port is on loopback.
name: errata

x-errata: &errata
  image: errata:0.2.0
  build: {context: ., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  depends_on:
    kafka: {condition: service_healthy}

x-probe: &probe {interval: 10s, timeout: 10s, retries: 6, start_period: 30s}

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    healthcheck:
      <<: *probe
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]

  server:
    <<: *errata
    command: [serve, --host, 0.0.0.0, --port, "8742"]
    ports: ["127.0.0.1:8742:8742"]
    volumes: ["home:/data", "./deploy/errata.yml:/etc/errata.yml:ro"]
    environment:
      ERRATA_CONFIG: /etc/errata.yml
      ERRATA_KAFKA: kafka:19092
      ERRATA_JUDGE: ${ERRATA_JUDGE:-}
      ERRATA_PRODUCE_TOKEN: ${ERRATA_PRODUCE_TOKEN:?see docs/deployment.md}
      ERRATA_READ_TOKEN: ${ERRATA_READ_TOKEN:?see docs/deployment.md}
      ERRATA_REVIEW_TOKEN: ${ERRATA_REVIEW_TOKEN:?see docs/deployment.md}
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8742/readyz')"]

  worker:
    <<: *errata
    command: [worker, --metrics, "0.0.0.0:9742"]
    deploy: {replicas: 2}
    volumes: ["./deploy/errata.yml:/etc/errata.yml:ro"]
    environment:
      ERRATA_CONFIG: /etc/errata.yml
      ERRATA_KAFKA: kafka:19092
      ERRATA_HOME: /tmp/home  # a worker's state lives in Kafka
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9742/metrics')"]

  auditor:
    <<: *errata
    profiles: [auditors]
    command: [auditor, --metrics, "0.0.0.0:9743"]
    deploy: {replicas: 2}
    volumes: ["embedder:/data", "./deploy/errata.yml:/etc/errata.yml:ro"]
    environment:
      ERRATA_CONFIG: /etc/errata.yml
      ERRATA_KAFKA: kafka:19092
      ERRATA_JUDGE: ${ERRATA_JUDGE:-}  # without one, they only embed
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9743/metrics')"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["prometheus:/prometheus", "./deploy/prometheus:/etc/prometheus:ro"]
    secrets: [read_token]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -qO-, "http://127.0.0.1:9090/-/ready"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    ports: ["127.0.0.1:9093:9093"]
    volumes: ["alertmanager:/alertmanager", "./deploy/alertmanager:/etc/alertmanager:ro"]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -qO-, "http://127.0.0.1:9093/-/ready"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?see docs/deployment.md}
    healthcheck:
      <<: *probe
      test: [CMD, wget, -qO-, "http://127.0.0.1:3000/api/health"]

  vllm:
    profiles: [gpu]
    image: vllm/vllm-openai:v0.32.0
    restart: unless-stopped
    command: ["${VLLM_MODEL:-Qwen/Qwen3-14B}", --max-model-len, "8192", --enable-prefix-caching]
    shm_size: 4g
    volumes: ["models:/root/.cache/huggingface"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
    healthcheck:
      <<: *probe
      start_period: 20m
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]

secrets:
  read_token: {environment: ERRATA_READ_TOKEN}

volumes: {kafka: {}, home: {}, embedder: {}, prometheus: {}, alertmanager: {}, grafana: {}, models: {}}
