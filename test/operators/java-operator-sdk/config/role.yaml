apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: topic-operator
rules:
  - { apiGroups: [mq.example.net], resources: [topics], verbs: [get, list, watch, update, patch] }
  - { apiGroups: [mq.example.net], resources: [topics/status], verbs: [patch] }
