apiVersion: apps/v1
kind: StatefulSet
metadata: {name: nats}
spec:
  serviceName: nats
  selector:
    matchLabels: {app: nats}
  template:
    metadata:
      labels: {app: nats}
    spec:
      containers:
        - name: nats
          image: nats:2.12-alpine
          command: [nats-server, --config, /etc/nats/nats.conf]
          env:
            - name: TOKEN
              valueFrom:
                secretKeyRef: {name: pardus, key: PARDUS_NATS_TOKEN}
          readinessProbe:
            httpGet: {port: 8222, path: "/healthz?js-server-only=true"}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: config, mountPath: /etc/nats}
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: nats}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
---
apiVersion: v1
kind: Service
metadata: {name: nats}
spec:
  clusterIP: None
  publishNotReadyAddresses: true # Replicas have to find each other to become ready.
  selector: {app: nats}
  ports:
    - {name: client, port: 4222}
    - {name: monitoring, port: 8222}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: nats}
spec:
  selector:
    matchLabels: {app: nats}
  maxUnavailable: 1
