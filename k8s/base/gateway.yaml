apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway}
spec:
  selector:
    matchLabels: {app: gateway}
  template:
    metadata:
      labels: {app: gateway}
    spec:
      containers:
        - name: pardus
          args: [serve, gateway]
          resources:
            requests: {cpu: 500m, memory: 384Mi}
            limits: {memory: 3Gi} # Each of 32 calls may hold a 64 MiB file.
          ports:
            - {name: web, containerPort: 8080}
          lifecycle:
            preStop:
              sleep: {seconds: 5} # while the ingress stops sending to it
---
apiVersion: v1
kind: Service
metadata: {name: gateway}
spec:
  clusterIP: None # so that gRPC callers find every pod
  selector: {app: gateway}
  ports:
    - {name: grpc, port: 50051}
    - {name: web, port: 8080}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: gateway}
spec:
  selector:
    matchLabels: {app: gateway}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: gateway}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gateway}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 700m} # A process can use about one core.
