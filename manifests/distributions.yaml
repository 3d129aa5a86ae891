# Images that an installer built on kubeadm ran in place of kubeadm's own. They are cover images.
- kubernetes: ">=1.11.0 <1.12.0"
  component: coredns
  image: k8s.gcr.io/coredns:1.2.2
  reason: minikube 0.29 and 0.30 deploy it in place of kubeadm's CoreDNS
  evidence: source of minikube's coredns add-on at v0.29.0 and v0.30.0; node listing in kubeadm#1198
