galaxy_info:
  author: The imgprep developers
  description: Stream an imgprep bundle to each node, load it, and prove that the kubelet will find each image
  min_ansible_version: "2.14"
dependencies: []
