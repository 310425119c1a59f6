apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: gateway, namespace: pardus}
spec:
  minReplicas: 2
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: nats, namespace: pardus}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  template:
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {app: nats}
      containers:
        - name: nats
          command: [nats-server, --config, /etc/nats/cluster.conf]
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          volumeMounts:
            - {name: tls, mountPath: /tls}
      volumes:
        - {name: tls, secret: {secretName: internal-tls}}
