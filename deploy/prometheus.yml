# A whole configuration for one collector and Alertmanager on the same machine.
# List every collector under `targets`.
global:
  scrape_interval: 1m
  scrape_timeout: 30s
rule_files:
  - alerts.yml
alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]
scrape_configs:
  - job_name: voxkiosk
    static_configs:
      - targets: ["127.0.0.1:9478"]
