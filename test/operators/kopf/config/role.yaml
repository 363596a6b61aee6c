apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: dns-operator
rules:
  - { apiGroups: [dns.example.org], resources: [zones], verbs: [list, watch, patch] }
  - { apiGroups: [dns.example.org], resources: [zones/status], verbs: [patch] }
  - { apiGroups: [''], resources: [events], verbs: [create] }
