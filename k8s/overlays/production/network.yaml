# S3 and PostgreSQL are outside the cluster. Narrow this to their addresses where you know them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-stores}
spec:
  podSelector:
    matchLabels: {role: pardus}
  egress:
    - to: [{ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}}]
      ports: [{port: 443}, {port: 5432}]
