# People reach both through `kubectl port-forward`, which no policy governs.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: scraped}
spec:
  podSelector:
    matchLabels: {tier: service}
  ingress:
    - from: [{podSelector: {matchLabels: {app: prometheus}}}]
      ports: [{port: 9464}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: prometheus}
spec:
  podSelector:
    matchLabels: {app: prometheus}
  ingress:
    - from: [{podSelector: {matchLabels: {app: grafana}}}]
      ports: [{port: 9090}]
  egress:
    - to: [{podSelector: {matchLabels: {tier: service}}}]
      ports: [{port: 9464}]
    - to: [{namespaceSelector: {}}] # your Alertmanager
      ports: [{port: 9093}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: grafana}
spec:
  podSelector:
    matchLabels: {app: grafana}
  egress:
    - to: [{podSelector: {matchLabels: {app: prometheus}}}]
      ports: [{port: 9090}]
