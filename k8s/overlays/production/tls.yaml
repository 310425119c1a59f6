apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      containers:
        - name: pardus
          volumeMounts:
            - {name: tls, mountPath: /tls}
            - {name: database, mountPath: /database}
      volumes:
        - {name: tls, secret: {secretName: internal-tls}}
        - {name: database, secret: {secretName: database-ca}}
