# Hands Compose's monitoring files to k8s/monitoring.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

configMapGenerator:
  - name: prometheus
    files: [prometheus/prometheus.yml, prometheus/alerts.yml]
  - name: grafana
    files: [grafana/datasource.yml, grafana/dashboard.json]
