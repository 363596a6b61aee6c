apiVersion: web.example.com/v1
kind: WebComponent
metadata:
  name: menu
  namespace: default
spec:
  moduleUri: https://example.com/menu.js
  preload: false
  placment: header
