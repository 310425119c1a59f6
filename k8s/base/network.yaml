# Everything is refused but DNS and what is listed here and in the overlay. Other namespaces are
# let in by a label: pardus/calls, pardus/scrapes or pardus/scales.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: closed}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: services}
spec:
  podSelector:
    matchLabels: {role: pardus}
  ingress:
    - from: [{namespaceSelector: {matchLabels: {pardus/calls: "true"}}}]
      ports: [{port: 50051}, {port: 8080}]
    - from: [{namespaceSelector: {matchLabels: {pardus/scrapes: "true"}}}]
      ports: [{port: 9464}]
  egress:
    - to: [{podSelector: {matchLabels: {app: nats}}}]
      ports: [{port: 4222}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: nats}
spec:
  podSelector:
    matchLabels: {app: nats}
  ingress:
    - from: [{podSelector: {matchLabels: {role: pardus}}}]
      ports: [{port: 4222}]
    - from: [{podSelector: {matchLabels: {app: nats}}}]
      ports: [{port: 6222}]
    - from: [{namespaceSelector: {matchLabels: {pardus/scales: "true"}}}]
      ports: [{port: 8222}]
  egress:
    - to: [{podSelector: {matchLabels: {app: nats}}}]
      ports: [{port: 6222}]
