# The releases in which a pin keeps the kubelet's garbage collection off a loaded image.
- program: containerd
  versions: ">=1.6.25 <1.7.0 || >=1.7.10"
  evidence: release notes of 1.6.25 (containerd#9382) and 1.7.10 (containerd#9381); binary 1.6.20 against 2.4.2
- program: cri-o
  versions: ">=1.29.7 <1.30.0 || >=1.30.3"
  evidence: >-
    source at each tag from 1.28.0 to 1.32.0; binary 1.34.3. pinned_images is from 1.28.0, and a reload applies it from
    1.29.4 (server/server.go). Up to 1.29.6 and 1.30.2, ReloadPinnedImages (pkg/config/reload.go) drops each entry that
    keeps its place in a changed list, and so the user's
- program: kubelet
  versions: ">=1.28.2"
  evidence: kubernetes#119986, picked as kubernetes#120053; the late patches of 1.25 to 1.27 that have it were not found
