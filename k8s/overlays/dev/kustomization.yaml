# CPU only, with one NATS, MinIO and PostgreSQL pod. Traffic inside the cluster is not encrypted.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pardus

resources: [../../base, ../../monitoring, minio.yaml, postgres.yaml, network.yaml]
components: [../../confined]

images:
  - {name: pardus, newName: pardus, newTag: cpu}
  - {name: minio, newName: cgr.dev/chainguard/minio, newTag: latest}

configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - PARDUS_S3_URL=http://minio:9000
