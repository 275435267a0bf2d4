global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [/etc/prometheus/alerts.yml]

scrape_configs:
  - job_name: tideline
    static_configs:
      - targets: [broker-1:9292, broker-2:9292, broker-3:9292]
