---
# Source: chart/templates/empty.yaml
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: operator
spec:
  template:
    spec:
      containers:
        - name: operator
          image: example.com/operator:1
          args: ["--helper-image=example.com/by-argument:1", "--listen=0.0.0.0:8080", "--url=http://example.com/a:1"]
          env:
            - name: RELATED
              value: example.com/by-variable:1
      initContainers:
        - name: init
          image: "example.com/init:1"
      volumes:
        - name: data
          image:
            reference: example.com/volume:1
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly
spec:
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - image: example.com/cron:1
---
apiVersion: example.com/v1
kind: Database
metadata:
  name: main
spec:
  pools:
    - podTemplate:
        spec:
          containers:
            - image: example.com/custom:1
