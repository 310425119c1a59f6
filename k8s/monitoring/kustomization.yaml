# Prometheus and Grafana for this installation alone. Leave them out if the cluster has its own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pardus

resources: [../../deploy, prometheus.yaml, grafana.yaml, network.yaml]
