# A playground without TLS or passwords: three brokers, three ZooKeeper members, Prometheus and Grafana. After `mvn package`:
#   docker compose -p tideline -f deploy/docker/compose.yaml up --build
# The host gets the ports of `tideline dev`. Keep them on 127.0.0.1. Other containers use broker-N:9092 and broker-N:9192.

x-tideline: &tideline
  image: tideline
  pull_policy: never
  restart: unless-stopped

x-zookeeper: &zookeeper
  <<: *tideline
  command: [zookeeper, /etc/tideline/zookeeper.properties]
  mem_limit: 512m

x-broker: &broker
  <<: *tideline
  command: [server, /etc/tideline/server.properties]
  depends_on: [zookeeper-1, zookeeper-2, zookeeper-3]
  stop_grace_period: 2m
  # Without a limit, each broker would plan for the whole machine.
  mem_limit: 2g

services:
  zookeeper-1:
    <<: *zookeeper
    # The one image serves all six.
    build:
      context: ../target
      dockerfile: ../docker/Dockerfile
    environment:
      TIDELINE_MYID: 1
    volumes:
      - ./zookeeper.properties:/etc/tideline/zookeeper.properties:ro
      - zookeeper-1:/var/lib/tideline

  zookeeper-2:
    <<: *zookeeper
    environment:
      TIDELINE_MYID: 2
    volumes:
      - ./zookeeper.properties:/etc/tideline/zookeeper.properties:ro
      - zookeeper-2:/var/lib/tideline

  zookeeper-3:
    <<: *zookeeper
    environment:
      TIDELINE_MYID: 3
    volumes:
      - ./zookeeper.properties:/etc/tideline/zookeeper.properties:ro
      - zookeeper-3:/var/lib/tideline

  broker-1:
    <<: *broker
    environment:
      TIDELINE_BROKER_ID: 1
      TIDELINE_ADVERTISED_LISTENERS: >-
        GRPC://broker-1:9192, PLAINTEXT://broker-1:9092, HTTP://broker-1:9292,
        GRPC_HOST://127.0.0.1:9192, PLAINTEXT_HOST://127.0.0.1:9092
    ports: ["127.0.0.1:9092:19092", "127.0.0.1:9192:19192", "127.0.0.1:9292:9292"]
    volumes:
      - ./server.properties:/etc/tideline/server.properties:ro
      - broker-1:/var/lib/tideline

  broker-2:
    <<: *broker
    environment:
      TIDELINE_BROKER_ID: 2
      TIDELINE_ADVERTISED_LISTENERS: >-
        GRPC://broker-2:9192, PLAINTEXT://broker-2:9092, HTTP://broker-2:9292,
        GRPC_HOST://127.0.0.1:9193, PLAINTEXT_HOST://127.0.0.1:9093
    ports: ["127.0.0.1:9093:19092", "127.0.0.1:9193:19192", "127.0.0.1:9293:9292"]
    volumes:
      - ./server.properties:/etc/tideline/server.properties:ro
      - broker-2:/var/lib/tideline

  broker-3:
    <<: *broker
    environment:
      TIDELINE_BROKER_ID: 3
      TIDELINE_ADVERTISED_LISTENERS: >-
        GRPC://broker-3:9192, PLAINTEXT://broker-3:9092, HTTP://broker-3:9292,
        GRPC_HOST://127.0.0.1:9194, PLAINTEXT_HOST://127.0.0.1:9094
    ports: ["127.0.0.1:9094:19092", "127.0.0.1:9194:19192", "127.0.0.1:9294:9292"]
    volumes:
      - ./server.properties:/etc/tideline/server.properties:ro
      - broker-3:/var/lib/tideline

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboard.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana-datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ../monitoring/dashboard.json:/etc/grafana/dashboard.json:ro

volumes:
  zookeeper-1:
  zookeeper-2:
  zookeeper-3:
  broker-1:
  broker-2:
  broker-3:
