apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pardus

resources:
  - namespace.yaml
  - setup.yaml
  - gateway.yaml
  - segmentation.yaml
  - features.yaml
  - scoring.yaml
  - clustering.yaml
  - nats.yaml
  - ingress.yaml
  - network.yaml

configMapGenerator:
  - name: settings
    literals:
      - PARDUS_HOST=0.0.0.0
      - PARDUS_HEALTH_PORT=50052
      - PARDUS_NATS_URL=nats://nats:4222
  - name: nats
    files: [nats.conf]

patches:
  - path: every-pod.yaml
    target: {kind: Deployment|Job}
  - path: every-service.yaml
    target: {kind: Deployment}
