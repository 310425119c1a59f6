apiVersion: apps/v1
kind: Deployment
metadata: {name: segmentation}
spec:
  selector:
    matchLabels: {app: segmentation}
  template:
    metadata:
      labels: {app: segmentation}
    spec:
      containers:
        - name: pardus
          args: [serve, segmentation]
          resources:
            requests: {cpu: 1, memory: 1536Mi}
            limits: {memory: 3Gi}
          env:
            - name: PARDUS_THREADS # or torch would start one for each of the node's cores
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
---
apiVersion: v1
kind: Service
metadata: {name: segmentation}
spec:
  clusterIP: None # so that gRPC callers find every pod
  selector: {app: segmentation}
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: segmentation}
spec:
  selector:
    matchLabels: {app: segmentation}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: segmentation}
spec:
  scaleTargetRef: {name: segmentation}
  minReplicaCount: 1
  maxReplicaCount: 20
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.pardus.svc:8222
        account: $G
        stream: PARDUS
        consumer: segmentation-live
        lagThreshold: "10"
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.pardus.svc:8222
        account: $G
        stream: PARDUS
        consumer: segmentation-bulk
        lagThreshold: "200"
