apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  containers: [{name: app, image: "quay.io/lab/base:1"}]
