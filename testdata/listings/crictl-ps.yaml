containers:
- annotations:
    io.kubernetes.container.hash: 2110e446
    io.kubernetes.container.restartCount: "0"
    io.kubernetes.container.terminationMessagePath: /dev/termination-log
    io.kubernetes.container.terminationMessagePolicy: File
    io.kubernetes.pod.terminationGracePeriod: "30"
  createdAt: "1798213511798322634"
  id: 9c5498675433f6a2ce7f150bd57540ad9c992666c50d5892c6f7416d3ab25be9
  image:
    annotations: {}
    image: sha256:97cd8c85fb105fd296cf5e2349698221f0ce5a64571be74867f7cdbf17a090c2
    runtimeHandler: ""
    userSpecifiedImage: ""
  imageId: ""
  imageRef: sha256:97cd8c85fb105fd296cf5e2349698221f0ce5a64571be74867f7cdbf17a090c2
  labels:
    io.kubernetes.container.name: kube-proxy
    io.kubernetes.pod.name: kube-proxy-node1
    io.kubernetes.pod.namespace: kube-system
    io.kubernetes.pod.uid: 559db44d6296f07ea8681cadb2b7884a
  metadata:
    attempt: 0
    name: kube-proxy
  podSandboxId: 8dc5f810cafd4067f483c227c0a1eab033fd112a046137d511f5584e05f61f9e
  state: CONTAINER_RUNNING

