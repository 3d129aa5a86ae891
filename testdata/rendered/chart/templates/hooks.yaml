apiVersion: v1
kind: Pod
metadata: {name: install, annotations: {helm.sh/hook: pre-install}}
spec:
  containers: [{name: main, image: "quay.io/lab/install-hook:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: test, annotations: {helm.sh/hook: test}}
spec:
  containers: [{name: main, image: "quay.io/lab/test:1"}]
