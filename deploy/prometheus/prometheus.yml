global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files: [alerts.yml]

# To be told of alerts, name your Alertmanager:
# alerting: {alertmanagers: [{static_configs: [{targets: ["alertmanager:9093"]}]}]}

scrape_configs:
  - job_name: pardus
    dns_sd_configs: # In Compose and in Kubernetes, this name resolves to every service's replicas.
      - {names: [metrics], type: A, port: 9464}
