apiVersion: apps/v1
kind: Deployment
metadata: {name: segmentation, namespace: pardus}
spec:
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # An upgrade needs no spare GPU.
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: pardus
          image: pardus-cuda
          resources:
            requests: {cpu: 2, memory: 4Gi}
            limits: {memory: 8Gi, nvidia.com/gpu: 1}
