apiVersion: apps/v1
kind: Deployment
metadata: {name: features}
spec:
  selector:
    matchLabels: {app: features}
  template:
    metadata:
      labels: {app: features}
    spec:
      containers:
        - name: pardus
          args: [serve, features]
          resources:
            requests: {cpu: 500m, memory: 384Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata: {name: features}
spec:
  clusterIP: None # so that gRPC callers find every pod
  selector: {app: features}
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: features}
spec:
  selector:
    matchLabels: {app: features}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: features}
spec:
  scaleTargetRef: {name: features}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.pardus.svc:8222
        account: $G
        stream: PARDUS
        consumer: features-live
        lagThreshold: "20"
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.pardus.svc:8222
        account: $G
        stream: PARDUS
        consumer: features-bulk
        lagThreshold: "200"
