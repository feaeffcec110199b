# A Ray head, workers, an MLflow server and an S3 store. docs/clusters.md has the steps.
name: pocketzero

x-node: &node
  build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
  init: true
  restart: unless-stopped
  shm_size: 2gb

x-ray: &ray
  RAY_AUTH_MODE: token
  RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?Put a random secret into docker/.env}
  RAY_USAGE_STATS_ENABLED: "0"

x-s3-key: &s3-key
  AWS_ACCESS_KEY_ID: ${S3_USER:?Put a name into docker/.env}
  AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?Put a random secret into docker/.env}

services:
  head:
    <<: *node
    command: ray start --block --head --port=6379 --num-cpus=0 --dashboard-host=0.0.0.0
    environment:
      <<: [*ray, *s3-key]
      RAY_ADDRESS: auto
      AWS_ENDPOINT_URL: http://s3:9000
      AWS_EC2_METADATA_DISABLED: "true"
      MLFLOW_TRACKING_URI: http://mlflow:5000
    ports: ["127.0.0.1:8265:8265"]
    volumes: ["runs:/data"]
    depends_on: [mlflow, s3]

  worker:
    <<: *node
    command: ray start --block --address=head:6379 --num-cpus=${WORKER_CORES:-2}
    environment: *ray
    deploy: {replicas: 2}
    depends_on: [head]

  learner:
    <<: *node
    profiles: [gpu]
    build: {context: .., dockerfile: docker/Dockerfile, target: cuda}
    command: ray start --block --address=head:6379 --num-cpus=0 --num-gpus=1
    environment: *ray
    deploy:
      resources: {reservations: {devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]}}
    depends_on: [head]

  mlflow:
    <<: *node
    command: >-
      mlflow server --host 0.0.0.0 --workers 1 --backend-store-uri sqlite:////data/mlflow.db
      --artifacts-destination /data/artifacts --allowed-hosts mlflow:5000,127.0.0.1:5050,localhost:5050
    environment:
      MLFLOW_DISABLE_TELEMETRY: "true"
      MLFLOW_MODEL_CATALOG_URI: ""
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    ports: ["127.0.0.1:5050:5000"]
    volumes: ["mlflow:/data"]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    init: true
    entrypoint: [sh, /s3.sh, /data]
    environment: *s3-key
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["seaweedfs:/data", "./s3.sh:/s3.sh:ro"]

volumes: {runs: {}, mlflow: {}, seaweedfs: {}}
