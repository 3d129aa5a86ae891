k8s: v1.34.2
role: worker
sandbox-image: registry.k8s.io/pause:3.10.1
file: [site]
