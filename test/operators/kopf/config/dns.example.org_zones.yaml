apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: zones.dns.example.org
spec:
  group: dns.example.org
  scope: Namespaced
  names: { kind: Zone, plural: zones }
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
                ttl: { type: integer }
            status:
              type: object
              properties:
                observedGeneration: { type: integer }
