# Makes or upgrades the schema, bucket, stream and consumers. The services wait for it.
apiVersion: batch/v1
kind: Job
metadata: {name: setup}
spec:
  ttlSecondsAfterFinished: 300 # A Job cannot be changed, so it makes way for the next release's.
  template:
    metadata:
      labels: {app: setup}
    spec:
      restartPolicy: OnFailure
      containers:
        - name: pardus
          args: [setup, --wait, "600"]
          env:
            - name: PARDUS_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: pardus, key: PARDUS_ADMIN_TOKEN}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
