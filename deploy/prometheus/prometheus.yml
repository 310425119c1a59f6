global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files: [alerts.yml]

# To be told of alerts, name your Alertmanager:
# alerting: {alertmanagers: [{static_configs: [{targets: ["alertmanager:9093"]}]}]}

scrape_configs:
  - job_name: pardus
    dns_sd_configs: # Each name resolves to all of a service's replicas.
      - names: [gateway, segmentation, features, scoring, clustering]
        type: A
        port: 9464
    relabel_configs:
      - {source_labels: [__meta_dns_name], target_label: service}
