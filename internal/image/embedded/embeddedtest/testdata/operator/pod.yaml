kind: Pod
metadata:
  name: {{ .Name }}
spec:
  containers:
  - image: "busybox:musl"
