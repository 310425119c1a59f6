# What the five services share. Readiness follows the stores; liveness does not, so that an outage
# restarts nothing. Probes cannot speak TLS, so they have a port of their own.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    metadata:
      labels: {tier: service}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      terminationGracePeriodSeconds: 60
      containers:
        - name: pardus
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 50052, service: liveness}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            grpc: {port: 50052, service: liveness}
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            grpc: {port: 50052}
            periodSeconds: 5
            timeoutSeconds: 5
