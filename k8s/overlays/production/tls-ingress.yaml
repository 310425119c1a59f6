apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  namespace: pardus
  annotations: {nginx.ingress.kubernetes.io/backend-protocol: GRPCS}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: pardus
  annotations: {nginx.ingress.kubernetes.io/backend-protocol: HTTPS}
