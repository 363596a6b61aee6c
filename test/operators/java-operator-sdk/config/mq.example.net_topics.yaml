apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: topics.mq.example.net
spec:
  group: mq.example.net
  scope: Namespaced
  names: { kind: Topic, plural: topics }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                partitions: { type: integer }
            status:
              type: object
              properties:
                observedGeneration: { type: integer }
