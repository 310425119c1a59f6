apiVersion: v1
kind: Namespace
metadata:
  name: pardus
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
