# What the five services and the set-up Job share.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    metadata:
      labels: {role: pardus}
    spec:
      containers:
        - name: pardus
          image: pardus
          envFrom:
            - configMapRef: {name: settings}
          env:
            - name: PARDUS_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: pardus, key: PARDUS_DATABASE_URL}
            - name: PARDUS_NATS_TOKEN
              valueFrom:
                secretKeyRef: {name: pardus, key: PARDUS_NATS_TOKEN}
            - name: PARDUS_S3_ACCESS_KEY
              valueFrom:
                secretKeyRef: {name: pardus, key: PARDUS_S3_ACCESS_KEY}
            - name: PARDUS_S3_SECRET_KEY
              valueFrom:
                secretKeyRef: {name: pardus, key: PARDUS_S3_SECRET_KEY}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
