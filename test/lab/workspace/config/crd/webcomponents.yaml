apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: webcomponents.web.example.com
spec:
  group: web.example.com
  scope: Namespaced
  names:
    kind: WebComponent
    plural: webcomponents
    singular: webcomponent
    shortNames: [webc]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [moduleUri]
              properties:
                moduleUri:
                  description: Where the browser fetches the component's module.
                  type: string
                preload:
                  description: Whether the module is fetched before it is first shown.
                  type: boolean
                  default: true
                placement:
                  description: The part of the page that shows the component.
                  type: string
                  enum: [header, main, footer]
                  default: main
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: { type: string }
                      status: { type: string }
                      reason: { type: string }
                      message: { type: string }
                      lastTransitionTime: { type: string, format: date-time }
