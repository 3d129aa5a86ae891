images:
- id: sha256:5bf214e6c1a723e9b1933529b3714c42c9d10aa0f0efe0fc40ace50867166d1b
  pinned: false
  repoDigests:
  - registry.k8s.io/coredns/coredns@sha256:7fab01582c57c9f156aa5fc5e22096bc905e94099171171ada244e6d7b118cd6
  - registry.k8s.io/coredns/coredns@sha256:dbcd067055401f0229e2ab14340dc71a196333f939b31553d12e0903a7ead8ed
  repoTags:
  - registry.k8s.io/coredns/coredns:v1.12.1
  size: "328624"
  username: ""
- id: sha256:97cd8c85fb105fd296cf5e2349698221f0ce5a64571be74867f7cdbf17a090c2
  pinned: false
  repoDigests:
  - registry.k8s.io/kube-proxy@sha256:1b81d8da035e1a381bd145ef7cee9faa2eff4c9bc0ecc6c8917ad9e9d5efdb34
  - registry.k8s.io/kube-proxy@sha256:58e2593807e61a6b88caff0dd8418bf58d3906f4eceec8fc6f4e0b40f7a13d4b
  repoTags:
  - registry.k8s.io/kube-proxy:v1.34.3
  size: "328619"
  username: ""
- id: sha256:6e21f5592c1981db500da822a646d3b941ea19817babdbe1a236dc753e0b1a99
  pinned: false
  repoDigests:
  - registry.k8s.io/pause@sha256:ab37984cef72fc78908d653b005ef29441534c74d017beec24812029794989f0
  - registry.k8s.io/pause@sha256:e3aefe3dd1c1a6e63006377cc5c43ccf9916a21602afc7e92d879e384929197f
  repoTags:
  - registry.k8s.io/pause:3.6
  size: "328610"
  username: ""

