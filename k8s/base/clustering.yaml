apiVersion: apps/v1
kind: Deployment
metadata: {name: clustering}
spec:
  selector:
    matchLabels: {app: clustering}
  template:
    metadata:
      labels: {app: clustering}
    spec:
      containers:
        - name: pardus
          args: [serve, clustering]
          resources:
            requests: {cpu: 250m, memory: 384Mi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata: {name: clustering}
spec:
  clusterIP: None # so that gRPC callers find every pod
  selector: {app: clustering}
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: clustering}
spec:
  selector:
    matchLabels: {app: clustering}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: clustering}
spec:
  scaleTargetRef: {name: clustering}
  minReplicaCount: 1
  maxReplicaCount: 4
  triggers: # A project has at most one job, so this is a pod for each busy project.
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.pardus.svc:8222
        account: $G
        stream: PARDUS
        consumer: clustering-live
        lagThreshold: "1"
