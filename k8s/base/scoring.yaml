apiVersion: apps/v1
kind: Deployment
metadata: {name: scoring}
spec:
  selector:
    matchLabels: {app: scoring}
  template:
    metadata:
      labels: {app: scoring}
    spec:
      containers:
        - name: pardus
          args: [serve, scoring]
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 4Gi} # It holds the index: see Capacity in docs/operations.md.
---
apiVersion: v1
kind: Service
metadata: {name: scoring}
spec:
  clusterIP: None # so that gRPC callers find every pod
  selector: {app: scoring}
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: scoring}
spec:
  selector:
    matchLabels: {app: scoring}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: scoring}
spec:
  scaleTargetRef: {name: scoring}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.pardus.svc:8222
        account: $G
        stream: PARDUS
        consumer: scoring-live
        lagThreshold: "20"
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.pardus.svc:8222
        account: $G
        stream: PARDUS
        consumer: scoring-bulk
        lagThreshold: "200"
