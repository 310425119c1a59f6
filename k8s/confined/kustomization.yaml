# What the restricted pod security level asks of every pod. Each overlay applies it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: {kind: Deployment|StatefulSet|Job}
    patch: |
      - {op: add, path: /spec/template/spec/automountServiceAccountToken, value: false}
      - {op: add, path: /spec/template/spec/enableServiceLinks, value: false}
      - op: add
        path: /spec/template/spec/securityContext
        value:
          runAsNonRoot: true
          runAsUser: 10001
          runAsGroup: 10001
          fsGroup: 10001
          fsGroupChangePolicy: OnRootMismatch
          seccompProfile: {type: RuntimeDefault}
      - op: add
        path: /spec/template/spec/containers/0/securityContext
        value:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
