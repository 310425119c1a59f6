# GPU segmentation, your own S3 and PostgreSQL, three NATS replicas, and TLS on every hop
# that carries data. Everything to change is in this file.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pardus

resources: [../../base, ../../monitoring, network.yaml]
components: [../../confined]

images:
  - {name: pardus, newName: registry.example/pardus, newTag: 0.1.0-cpu}
  - {name: pardus-cuda, newName: registry.example/pardus, newTag: 0.1.0-cuda}

configMapGenerator:
  - name: site
    options:
      annotations: {config.kubernetes.io/local-config: "true"}
    literals:
      - web=pardus.example
      - api=api.pardus.example
  - name: settings
    behavior: merge
    literals:
      - PARDUS_S3_URL=https://s3.example
      - PARDUS_S3_REGION=us-east-1
      - PARDUS_S3_BUCKET=pardus
      - PARDUS_NATS_URL=tls://nats:4222
      - PARDUS_NATS_REPLICAS=3
      - PARDUS_NATS_CA_FILE=/tls/ca.crt
      - PARDUS_TLS_CERT_FILE=/tls/tls.crt
      - PARDUS_TLS_KEY_FILE=/tls/tls.key
      - PGSSLMODE=verify-full
      - PGSSLROOTCERT=/database/ca.crt
  - name: nats
    behavior: merge
    files: [cluster.conf]

patches:
  # With 0, the GPU is given back after ten idle minutes and a queued photo or query wakes it.
  # Direct calls to the segmentation API wake nothing: they need 1.
  - patch: |
      apiVersion: keda.sh/v1alpha1
      kind: ScaledObject
      metadata: {name: segmentation, namespace: pardus}
      spec:
        minReplicaCount: 0
        maxReplicaCount: 4
        cooldownPeriod: 600
        pollingInterval: 5
        # Work goes on while KEDA cannot read the lag.
        fallback: {failureThreshold: 24, replicas: 1, behavior: currentReplicasIfHigher}
  - path: gpu.yaml
  - path: replicas.yaml
  - path: tls.yaml
    target: {kind: Deployment|Job}
  - path: tls-ingress.yaml

replacements:
  - source: {kind: ConfigMap, name: site, fieldPath: data.web}
    targets:
      - select: {kind: Ingress, name: web}
        fieldPaths: [spec.rules.0.host, spec.tls.0.hosts.0]
  - source: {kind: ConfigMap, name: site, fieldPath: data.api}
    targets:
      - select: {kind: Ingress, name: api}
        fieldPaths: [spec.rules.0.host, spec.tls.0.hosts.0]
