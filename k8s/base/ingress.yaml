# For a controller that reads ingress-nginx's annotations. Others need their own, and their class.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: GRPC
    nginx.ingress.kubernetes.io/proxy-body-size: "0" # The gateway sets the limits.
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600" # for streams, and a waking GPU
spec:
  ingressClassName: nginx
  tls:
    - {hosts: [api.pardus.example], secretName: ingress-tls}
  rules:
    - host: api.pardus.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: gateway, port: {name: grpc}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: HTTP
    nginx.ingress.kubernetes.io/proxy-body-size: 64m
    nginx.ingress.kubernetes.io/proxy-read-timeout: "600"
spec:
  ingressClassName: nginx
  tls:
    - {hosts: [pardus.example], secretName: ingress-tls}
  rules:
    - host: pardus.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: gateway, port: {name: web}}
