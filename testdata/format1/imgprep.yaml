k8s: v1.34.3
role: worker
runtime: containerd@1.6.20
arch: [amd64, arm64]
