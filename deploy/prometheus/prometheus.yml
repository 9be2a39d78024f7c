global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: errata
    authorization:
      credentials_file: /run/secrets/read_token
    static_configs:
      - targets: ["server:8742"]
  - job_name: errata-worker
    dns_sd_configs:
      - {names: [worker], type: A, port: 9742}
  - job_name: errata-auditor
    dns_sd_configs:
      - {names: [auditor], type: A, port: 9743}
