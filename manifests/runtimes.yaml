# Which runtime releases can run which Kubernetes versions. This decides the cover images, so a
# range errs on the wide side: an extra pause image costs under 1 MB, and a missing one stops every pod.
- runtime: dockershim
  kubernetes: "<1.24.0"
  sameMinor: true
  evidence: part of the kubelet, and its default runtime, until 1.24
- runtime: containerd
  versions: "<1.6.0"
  kubernetes: ">=1.10.0 <1.26.0"
  evidence: serves CRI v1alpha2 alone, which the kubelet speaks from 1.10 to 1.25
- runtime: containerd
  versions: ">=1.6.0 <2.0.0"
  kubernetes: ">=1.10.0"
  evidence: serves CRI v1alpha2 and v1
- runtime: containerd
  versions: ">=2.0.0"
  kubernetes: ">=1.23.0"
  evidence: serves CRI v1 alone, which the kubelet speaks from 1.23
- runtime: cri-dockerd
  versions: "<0.3.0"
  kubernetes: ">=1.10.0 <1.26.0"
  evidence: serves CRI v1alpha2 alone
- runtime: cri-dockerd
  versions: ">=0.3.0"
  kubernetes: ">=1.10.0"
  evidence: serves CRI v1alpha2 and v1
- runtime: cri-o
  kubernetes: ">=1.9.0"
  sameMinor: true
  evidence: CRI-O's minor follows that of Kubernetes (its README)
