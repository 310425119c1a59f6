apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-stores}
spec:
  podSelector:
    matchLabels: {role: pardus}
  egress:
    - to: [{podSelector: {matchLabels: {app: minio}}}]
      ports: [{port: 9000}]
    - to: [{podSelector: {matchLabels: {app: postgres}}}]
      ports: [{port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: stores}
spec:
  podSelector:
    matchExpressions: [{key: app, operator: In, values: [minio, postgres]}]
  ingress:
    - from: [{podSelector: {matchLabels: {role: pardus}}}]
      ports: [{port: 9000}, {port: 5432}]
