apiVersion: apps/v1
kind: StatefulSet
metadata: {name: minio}
spec:
  serviceName: minio
  selector:
    matchLabels: {app: minio}
  template:
    metadata:
      labels: {app: minio}
    spec:
      containers:
        - name: minio
          image: minio
          command: [minio, server, /data/objects, --address, "0.0.0.0:9000"]
          env:
            - name: MINIO_ROOT_USER
              valueFrom:
                secretKeyRef: {name: pardus, key: PARDUS_S3_ACCESS_KEY}
            - name: MINIO_ROOT_PASSWORD
              valueFrom:
                secretKeyRef: {name: pardus, key: PARDUS_S3_SECRET_KEY}
            - {name: HOME, value: /data}
            - {name: MINIO_BROWSER, value: "off"}
            - {name: MINIO_CALLHOME_ENABLE, value: "off"}
            - {name: MINIO_UPDATE, value: "off"}
          readinessProbe:
            httpGet: {port: 9000, path: /minio/health/cluster}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata: {name: minio}
spec:
  selector: {app: minio}
  ports: [{port: 9000}]
