# Written by `make operator-data`. Do not edit it.
- releases: [v1.36.0, v1.36.1]
  images:
    APIServer: docker.io/calico/apiserver:v3.29.0
    APIServerFIPS: docker.io/calico/apiserver:v3.29.0-fips
    CNI: docker.io/calico/cni:v3.29.0
    CNIFIPS: docker.io/calico/cni:v3.29.0-fips
    CSI: docker.io/calico/csi:v3.29.0
    CSIFIPS: docker.io/calico/csi:v3.29.0-fips
    CSIRegistrar: docker.io/calico/node-driver-registrar:v3.29.0
    CSIRegistrarFIPS: docker.io/calico/node-driver-registrar:v3.29.0-fips
    CSRInitContainer: docker.io/calico/key-cert-provisioner:v3.29.0
    FlexVolume: docker.io/calico/pod2daemon-flexvol:v3.29.0
    KubeControllers: docker.io/calico/kube-controllers:v3.29.0
    KubeControllersFIPS: docker.io/calico/kube-controllers:v3.29.0-fips
    Node: docker.io/calico/node:v3.29.0
    NodeFIPS: docker.io/calico/node:v3.29.0-fips
    Typha: docker.io/calico/typha:v3.29.0
    TyphaFIPS: docker.io/calico/typha:v3.29.0-fips
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.36.2, v1.36.3, v1.36.4, v1.37.0]
  images:
    APIServer: docker.io/calico/apiserver:v3.29.1
    APIServerFIPS: docker.io/calico/apiserver:v3.29.1-fips
    CNI: docker.io/calico/cni:v3.29.1
    CNIFIPS: docker.io/calico/cni:v3.29.1-fips
    CSI: docker.io/calico/csi:v3.29.1
    CSIFIPS: docker.io/calico/csi:v3.29.1-fips
    CSIRegistrar: docker.io/calico/node-driver-registrar:v3.29.1
    CSIRegistrarFIPS: docker.io/calico/node-driver-registrar:v3.29.1-fips
    CSRInitContainer: docker.io/calico/key-cert-provisioner:v3.29.1
    FlexVolume: docker.io/calico/pod2daemon-flexvol:v3.29.1
    KubeControllers: docker.io/calico/kube-controllers:v3.29.1
    KubeControllersFIPS: docker.io/calico/kube-controllers:v3.29.1-fips
    Node: docker.io/calico/node:v3.29.1
    NodeFIPS: docker.io/calico/node:v3.29.1-fips
    Typha: docker.io/calico/typha:v3.29.1
    TyphaFIPS: docker.io/calico/typha:v3.29.1-fips
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.36.5, v1.36.6, v1.37.1, v1.37.2]
  images:
    APIServer: docker.io/calico/apiserver:v3.29.2
    APIServerFIPS: docker.io/calico/apiserver:v3.29.2-fips
    CNI: docker.io/calico/cni:v3.29.2
    CNIFIPS: docker.io/calico/cni:v3.29.2-fips
    CSI: docker.io/calico/csi:v3.29.2
    CSIFIPS: docker.io/calico/csi:v3.29.2-fips
    CSIRegistrar: docker.io/calico/node-driver-registrar:v3.29.2
    CSIRegistrarFIPS: docker.io/calico/node-driver-registrar:v3.29.2-fips
    CSRInitContainer: docker.io/calico/key-cert-provisioner:v3.29.2
    FlexVolume: docker.io/calico/pod2daemon-flexvol:v3.29.2
    KubeControllers: docker.io/calico/kube-controllers:v3.29.2
    KubeControllersFIPS: docker.io/calico/kube-controllers:v3.29.2-fips
    Node: docker.io/calico/node:v3.29.2
    NodeFIPS: docker.io/calico/node:v3.29.2-fips
    Typha: docker.io/calico/typha:v3.29.2
    TyphaFIPS: docker.io/calico/typha:v3.29.2-fips
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.36.7, v1.36.8]
  images:
    APIServer: docker.io/calico/apiserver:v3.29.3
    APIServerFIPS: docker.io/calico/apiserver:v3.29.3-fips
    CNI: docker.io/calico/cni:v3.29.3
    CNIFIPS: docker.io/calico/cni:v3.29.3-fips
    CSI: docker.io/calico/csi:v3.29.3
    CSIFIPS: docker.io/calico/csi:v3.29.3-fips
    CSIRegistrar: docker.io/calico/node-driver-registrar:v3.29.3
    CSIRegistrarFIPS: docker.io/calico/node-driver-registrar:v3.29.3-fips
    CSRInitContainer: docker.io/calico/key-cert-provisioner:v3.29.3
    FlexVolume: docker.io/calico/pod2daemon-flexvol:v3.29.3
    KubeControllers: docker.io/calico/kube-controllers:v3.29.3
    KubeControllersFIPS: docker.io/calico/kube-controllers:v3.29.3-fips
    Node: docker.io/calico/node:v3.29.3
    NodeFIPS: docker.io/calico/node:v3.29.3-fips
    Typha: docker.io/calico/typha:v3.29.3
    TyphaFIPS: docker.io/calico/typha:v3.29.3-fips
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.36.9, v1.36.10, v1.36.11]
  images:
    APIServer: docker.io/calico/apiserver:v3.29.4
    APIServerFIPS: docker.io/calico/apiserver:v3.29.4-fips
    CNI: docker.io/calico/cni:v3.29.4
    CNIFIPS: docker.io/calico/cni:v3.29.4-fips
    CSI: docker.io/calico/csi:v3.29.4
    CSIFIPS: docker.io/calico/csi:v3.29.4-fips
    CSIRegistrar: docker.io/calico/node-driver-registrar:v3.29.4
    CSIRegistrarFIPS: docker.io/calico/node-driver-registrar:v3.29.4-fips
    CSRInitContainer: docker.io/calico/key-cert-provisioner:v3.29.4
    FlexVolume: docker.io/calico/pod2daemon-flexvol:v3.29.4
    KubeControllers: docker.io/calico/kube-controllers:v3.29.4
    KubeControllersFIPS: docker.io/calico/kube-controllers:v3.29.4-fips
    Node: docker.io/calico/node:v3.29.4
    NodeFIPS: docker.io/calico/node:v3.29.4-fips
    Typha: docker.io/calico/typha:v3.29.4
    TyphaFIPS: docker.io/calico/typha:v3.29.4-fips
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.36.12, v1.36.13]
  images:
    APIServer: docker.io/calico/apiserver:v3.29.5
    APIServerFIPS: docker.io/calico/apiserver:v3.29.5-fips
    CNI: docker.io/calico/cni:v3.29.5
    CNIFIPS: docker.io/calico/cni:v3.29.5-fips
    CSI: docker.io/calico/csi:v3.29.5
    CSIFIPS: docker.io/calico/csi:v3.29.5-fips
    CSIRegistrar: docker.io/calico/node-driver-registrar:v3.29.5
    CSIRegistrarFIPS: docker.io/calico/node-driver-registrar:v3.29.5-fips
    CSRInitContainer: docker.io/calico/key-cert-provisioner:v3.29.5
    FlexVolume: docker.io/calico/pod2daemon-flexvol:v3.29.5
    KubeControllers: docker.io/calico/kube-controllers:v3.29.5
    KubeControllersFIPS: docker.io/calico/kube-controllers:v3.29.5-fips
    Node: docker.io/calico/node:v3.29.5
    NodeFIPS: docker.io/calico/node:v3.29.5-fips
    Typha: docker.io/calico/typha:v3.29.5
    TyphaFIPS: docker.io/calico/typha:v3.29.5-fips
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.36.14, v1.36.15]
  images:
    APIServer: docker.io/calico/apiserver:v3.29.6
    APIServerFIPS: docker.io/calico/apiserver:v3.29.6-fips
    CNI: docker.io/calico/cni:v3.29.6
    CNIFIPS: docker.io/calico/cni:v3.29.6-fips
    CSI: docker.io/calico/csi:v3.29.6
    CSIFIPS: docker.io/calico/csi:v3.29.6-fips
    CSIRegistrar: docker.io/calico/node-driver-registrar:v3.29.6
    CSIRegistrarFIPS: docker.io/calico/node-driver-registrar:v3.29.6-fips
    CSRInitContainer: docker.io/calico/key-cert-provisioner:v3.29.6
    FlexVolume: docker.io/calico/pod2daemon-flexvol:v3.29.6
    KubeControllers: docker.io/calico/kube-controllers:v3.29.6
    KubeControllersFIPS: docker.io/calico/kube-controllers:v3.29.6-fips
    Node: docker.io/calico/node:v3.29.6
    NodeFIPS: docker.io/calico/node:v3.29.6-fips
    Typha: docker.io/calico/typha:v3.29.6
    TyphaFIPS: docker.io/calico/typha:v3.29.6-fips
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.36.16]
  images:
    APIServer: docker.io/calico/apiserver:v3.29.7
    APIServerFIPS: docker.io/calico/apiserver:v3.29.7-fips
    CNI: docker.io/calico/cni:v3.29.7
    CNIFIPS: docker.io/calico/cni:v3.29.7-fips
    CSI: docker.io/calico/csi:v3.29.7
    CSIFIPS: docker.io/calico/csi:v3.29.7-fips
    CSIRegistrar: docker.io/calico/node-driver-registrar:v3.29.7
    CSIRegistrarFIPS: docker.io/calico/node-driver-registrar:v3.29.7-fips
    CSRInitContainer: docker.io/calico/key-cert-provisioner:v3.29.7
    FlexVolume: docker.io/calico/pod2daemon-flexvol:v3.29.7
    KubeControllers: docker.io/calico/kube-controllers:v3.29.7
    KubeControllersFIPS: docker.io/calico/kube-controllers:v3.29.7-fips
    Node: docker.io/calico/node:v3.29.7
    NodeFIPS: docker.io/calico/node:v3.29.7-fips
    Typha: docker.io/calico/typha:v3.29.7
    TyphaFIPS: docker.io/calico/typha:v3.29.7-fips
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.38.0]
  images:
    APIServer: docker.io/calico/apiserver:v3.30.0
    APIServerFIPS: docker.io/calico/apiserver:v3.30.0-fips
    CNI: docker.io/calico/cni:v3.30.0
    CNIFIPS: docker.io/calico/cni:v3.30.0-fips
    CSI: docker.io/calico/csi:v3.30.0
    CSIFIPS: docker.io/calico/csi:v3.30.0-fips
    CSIRegistrar: docker.io/calico/node-driver-registrar:v3.30.0
    CSIRegistrarFIPS: docker.io/calico/node-driver-registrar:v3.30.0-fips
    CSRInitContainer: docker.io/calico/key-cert-provisioner:v3.30.0
    EnvoyGateway: docker.io/calico/envoy-gateway:v3.30.0
    EnvoyProxy: docker.io/calico/envoy-proxy:v3.30.0
    EnvoyRatelimit: docker.io/calico/envoy-ratelimit:v3.30.0
    FlexVolume: docker.io/calico/pod2daemon-flexvol:v3.30.0
    Goldmane: docker.io/calico/goldmane:v3.30.0
    Guardian: docker.io/calico/guardian:v3.30.0
    KubeControllers: docker.io/calico/kube-controllers:v3.30.0
    KubeControllersFIPS: docker.io/calico/kube-controllers:v3.30.0-fips
    Node: docker.io/calico/node:v3.30.0
    NodeFIPS: docker.io/calico/node:v3.30.0-fips
    Typha: docker.io/calico/typha:v3.30.0
    TyphaFIPS: docker.io/calico/typha:v3.30.0-fips
    Whisker: docker.io/calico/whisker:v3.30.0
    WhiskerBackend: docker.io/calico/whisker-backend:v3.30.0
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.38.1, v1.38.2]
  images:
    APIServer: docker.io/calico/apiserver:v3.30.1
    APIServerFIPS: docker.io/calico/apiserver:v3.30.1-fips
    CNI: docker.io/calico/cni:v3.30.1
    CNIFIPS: docker.io/calico/cni:v3.30.1-fips
    CSI: docker.io/calico/csi:v3.30.1
    CSIFIPS: docker.io/calico/csi:v3.30.1-fips
    CSIRegistrar: docker.io/calico/node-driver-registrar:v3.30.1
    CSIRegistrarFIPS: docker.io/calico/node-driver-registrar:v3.30.1-fips
    CSRInitContainer: docker.io/calico/key-cert-provisioner:v3.30.1
    EnvoyGateway: docker.io/calico/envoy-gateway:v3.30.1
    EnvoyProxy: docker.io/calico/envoy-proxy:v3.30.1
    EnvoyRatelimit: docker.io/calico/envoy-ratelimit:v3.30.1
    FlexVolume: docker.io/calico/pod2daemon-flexvol:v3.30.1
    Goldmane: docker.io/calico/goldmane:v3.30.1
    Guardian: docker.io/calico/guardian:v3.30.1
    KubeControllers: docker.io/calico/kube-controllers:v3.30.1
    KubeControllersFIPS: docker.io/calico/kube-controllers:v3.30.1-fips
    Node: docker.io/calico/node:v3.30.1
    NodeFIPS: docker.io/calico/node:v3.30.1-fips
    Typha: docker.io/calico/typha:v3.30.1
    TyphaFIPS: docker.io/calico/typha:v3.30.1-fips
    Whisker: docker.io/calico/whisker:v3.30.1
    WhiskerBackend: docker.io/calico/whisker-backend:v3.30.1
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.38.3, v1.38.4, v1.38.5]
  images:
    APIServer: docker.io/calico/apiserver:v3.30.2
    APIServerFIPS: docker.io/calico/apiserver:v3.30.2-fips
    CNI: docker.io/calico/cni:v3.30.2
    CNIFIPS: docker.io/calico/cni:v3.30.2-fips
    CSI: docker.io/calico/csi:v3.30.2
    CSIFIPS: docker.io/calico/csi:v3.30.2-fips
    CSIRegistrar: docker.io/calico/node-driver-registrar:v3.30.2
    CSIRegistrarFIPS: docker.io/calico/node-driver-registrar:v3.30.2-fips
    CSRInitContainer: docker.io/calico/key-cert-provisioner:v3.30.2
    EnvoyGateway: docker.io/calico/envoy-gateway:v3.30.2
    EnvoyProxy: docker.io/calico/envoy-proxy:v3.30.2
    EnvoyRatelimit: docker.io/calico/envoy-ratelimit:v3.30.2
    FlexVolume: docker.io/calico/pod2daemon-flexvol:v3.30.2
    Goldmane: docker.io/calico/goldmane:v3.30.2
    Guardian: docker.io/calico/guardian:v3.30.2
    KubeControllers: docker.io/calico/kube-controllers:v3.30.2
    KubeControllersFIPS: docker.io/calico/kube-controllers:v3.30.2-fips
    Node: docker.io/calico/node:v3.30.2
    NodeFIPS: docker.io/calico/node:v3.30.2-fips
    Typha: docker.io/calico/typha:v3.30.2
    TyphaFIPS: docker.io/calico/typha:v3.30.2-fips
    Whisker: docker.io/calico/whisker:v3.30.2
    WhiskerBackend: docker.io/calico/whisker-backend:v3.30.2
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.38.6]
  images:
    APIServer: docker.io/calico/apiserver:v3.30.3
    APIServerFIPS: docker.io/calico/apiserver:v3.30.3-fips
    CNI: docker.io/calico/cni:v3.30.3
    CNIFIPS: docker.io/calico/cni:v3.30.3-fips
    CSI: docker.io/calico/csi:v3.30.3
    CSIFIPS: docker.io/calico/csi:v3.30.3-fips
    CSIRegistrar: docker.io/calico/node-driver-registrar:v3.30.3
    CSIRegistrarFIPS: docker.io/calico/node-driver-registrar:v3.30.3-fips
    CSRInitContainer: docker.io/calico/key-cert-provisioner:v3.30.3
    EnvoyGateway: docker.io/calico/envoy-gateway:v3.30.3
    EnvoyProxy: docker.io/calico/envoy-proxy:v3.30.3
    EnvoyRatelimit: docker.io/calico/envoy-ratelimit:v3.30.3
    FlexVolume: docker.io/calico/pod2daemon-flexvol:v3.30.3
    Goldmane: docker.io/calico/goldmane:v3.30.3
    Guardian: docker.io/calico/guardian:v3.30.3
    KubeControllers: docker.io/calico/kube-controllers:v3.30.3
    KubeControllersFIPS: docker.io/calico/kube-controllers:v3.30.3-fips
    Node: docker.io/calico/node:v3.30.3
    NodeFIPS: docker.io/calico/node:v3.30.3-fips
    Typha: docker.io/calico/typha:v3.30.3
    TyphaFIPS: docker.io/calico/typha:v3.30.3-fips
    Whisker: docker.io/calico/whisker:v3.30.3
    WhiskerBackend: docker.io/calico/whisker-backend:v3.30.3
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.38.7, v1.38.8]
  images:
    APIServer: quay.io/calico/apiserver:v3.30.4
    APIServerFIPS: quay.io/calico/apiserver:v3.30.4-fips
    CNI: quay.io/calico/cni:v3.30.4
    CNIFIPS: quay.io/calico/cni:v3.30.4-fips
    CSI: quay.io/calico/csi:v3.30.4
    CSIFIPS: quay.io/calico/csi:v3.30.4-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.30.4
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.30.4-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.30.4
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.30.4
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.30.4
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.30.4
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.30.4
    Goldmane: quay.io/calico/goldmane:v3.30.4
    Guardian: quay.io/calico/guardian:v3.30.4
    KubeControllers: quay.io/calico/kube-controllers:v3.30.4
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.30.4-fips
    Node: quay.io/calico/node:v3.30.4
    NodeFIPS: quay.io/calico/node:v3.30.4-fips
    Typha: quay.io/calico/typha:v3.30.4
    TyphaFIPS: quay.io/calico/typha:v3.30.4-fips
    Whisker: quay.io/calico/whisker:v3.30.4
    WhiskerBackend: quay.io/calico/whisker-backend:v3.30.4
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.38.9, v1.38.10]
  images:
    APIServer: quay.io/calico/apiserver:v3.30.5
    APIServerFIPS: quay.io/calico/apiserver:v3.30.5-fips
    CNI: quay.io/calico/cni:v3.30.5
    CNIFIPS: quay.io/calico/cni:v3.30.5-fips
    CSI: quay.io/calico/csi:v3.30.5
    CSIFIPS: quay.io/calico/csi:v3.30.5-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.30.5
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.30.5-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.30.5
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.30.5
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.30.5
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.30.5
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.30.5
    Goldmane: quay.io/calico/goldmane:v3.30.5
    Guardian: quay.io/calico/guardian:v3.30.5
    KubeControllers: quay.io/calico/kube-controllers:v3.30.5
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.30.5-fips
    Node: quay.io/calico/node:v3.30.5
    NodeFIPS: quay.io/calico/node:v3.30.5-fips
    Typha: quay.io/calico/typha:v3.30.5
    TyphaFIPS: quay.io/calico/typha:v3.30.5-fips
    Whisker: quay.io/calico/whisker:v3.30.5
    WhiskerBackend: quay.io/calico/whisker-backend:v3.30.5
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.38.11, v1.38.12]
  images:
    APIServer: quay.io/calico/apiserver:v3.30.6
    APIServerFIPS: quay.io/calico/apiserver:v3.30.6-fips
    CNI: quay.io/calico/cni:v3.30.6
    CNIFIPS: quay.io/calico/cni:v3.30.6-fips
    CSI: quay.io/calico/csi:v3.30.6
    CSIFIPS: quay.io/calico/csi:v3.30.6-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.30.6
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.30.6-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.30.6
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.30.6
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.30.6
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.30.6
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.30.6
    Goldmane: quay.io/calico/goldmane:v3.30.6
    Guardian: quay.io/calico/guardian:v3.30.6
    KubeControllers: quay.io/calico/kube-controllers:v3.30.6
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.30.6-fips
    Node: quay.io/calico/node:v3.30.6
    NodeFIPS: quay.io/calico/node:v3.30.6-fips
    Typha: quay.io/calico/typha:v3.30.6
    TyphaFIPS: quay.io/calico/typha:v3.30.6-fips
    Whisker: quay.io/calico/whisker:v3.30.6
    WhiskerBackend: quay.io/calico/whisker-backend:v3.30.6
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.38.13, v1.38.14, v1.38.15, v1.38.16]
  images:
    APIServer: quay.io/calico/apiserver:v3.30.7
    APIServerFIPS: quay.io/calico/apiserver:v3.30.7-fips
    CNI: quay.io/calico/cni:v3.30.7
    CNIFIPS: quay.io/calico/cni:v3.30.7-fips
    CSI: quay.io/calico/csi:v3.30.7
    CSIFIPS: quay.io/calico/csi:v3.30.7-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.30.7
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.30.7-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.30.7
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.30.7
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.30.7
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.30.7
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.30.7
    Goldmane: quay.io/calico/goldmane:v3.30.7
    Guardian: quay.io/calico/guardian:v3.30.7
    KubeControllers: quay.io/calico/kube-controllers:v3.30.7
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.30.7-fips
    Node: quay.io/calico/node:v3.30.7
    NodeFIPS: quay.io/calico/node:v3.30.7-fips
    Typha: quay.io/calico/typha:v3.30.7
    TyphaFIPS: quay.io/calico/typha:v3.30.7-fips
    Whisker: quay.io/calico/whisker:v3.30.7
    WhiskerBackend: quay.io/calico/whisker-backend:v3.30.7
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.39.0, v1.39.1, v1.39.2, v1.39.3]
  images:
    APIServer: quay.io/calico/apiserver:v3.30.2
    APIServerFIPS: quay.io/calico/apiserver:v3.30.2-fips
    CNI: quay.io/calico/cni:v3.30.2
    CNIFIPS: quay.io/calico/cni:v3.30.2-fips
    CSI: quay.io/calico/csi:v3.30.2
    CSIFIPS: quay.io/calico/csi:v3.30.2-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.30.2
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.30.2-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.30.2
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.30.2
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.30.2
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.30.2
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.30.2
    Goldmane: quay.io/calico/goldmane:v3.30.2
    Guardian: quay.io/calico/guardian:v3.30.2
    KubeControllers: quay.io/calico/kube-controllers:v3.30.2
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.30.2-fips
    Node: quay.io/calico/node:v3.30.2
    NodeFIPS: quay.io/calico/node:v3.30.2-fips
    Typha: quay.io/calico/typha:v3.30.2
    TyphaFIPS: quay.io/calico/typha:v3.30.2-fips
    Whisker: quay.io/calico/whisker:v3.30.2
    WhiskerBackend: quay.io/calico/whisker-backend:v3.30.2
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.40.0]
  images:
    APIServer: quay.io/calico/apiserver:v3.31.0
    APIServerFIPS: quay.io/calico/apiserver:v3.31.0-fips
    CNI: quay.io/calico/cni:v3.31.0
    CNIFIPS: quay.io/calico/cni:v3.31.0-fips
    CSI: quay.io/calico/csi:v3.31.0
    CSIFIPS: quay.io/calico/csi:v3.31.0-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.31.0
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.31.0-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.31.0
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.31.0
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.31.0
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.31.0
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.31.0
    Goldmane: quay.io/calico/goldmane:v3.31.0
    Guardian: quay.io/calico/guardian:v3.31.0
    KubeControllers: quay.io/calico/kube-controllers:v3.31.0
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.31.0-fips
    Node: quay.io/calico/node:v3.31.0
    NodeFIPS: quay.io/calico/node:v3.31.0-fips
    Typha: quay.io/calico/typha:v3.31.0
    TyphaFIPS: quay.io/calico/typha:v3.31.0-fips
    Whisker: quay.io/calico/whisker:v3.31.0
    WhiskerBackend: quay.io/calico/whisker-backend:v3.31.0
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.40.1]
  images:
    APIServer: quay.io/calico/apiserver:v3.31.1
    APIServerFIPS: quay.io/calico/apiserver:v3.31.1-fips
    CNI: quay.io/calico/cni:v3.31.1
    CNIFIPS: quay.io/calico/cni:v3.31.1-fips
    CSI: quay.io/calico/csi:v3.31.1
    CSIFIPS: quay.io/calico/csi:v3.31.1-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.31.1
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.31.1-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.31.1
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.31.1
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.31.1
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.31.1
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.31.1
    Goldmane: quay.io/calico/goldmane:v3.31.1
    Guardian: quay.io/calico/guardian:v3.31.1
    KubeControllers: quay.io/calico/kube-controllers:v3.31.1
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.31.1-fips
    Node: quay.io/calico/node:v3.31.1
    NodeFIPS: quay.io/calico/node:v3.31.1-fips
    Typha: quay.io/calico/typha:v3.31.1
    TyphaFIPS: quay.io/calico/typha:v3.31.1-fips
    Whisker: quay.io/calico/whisker:v3.31.1
    WhiskerBackend: quay.io/calico/whisker-backend:v3.31.1
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.40.2]
  images:
    APIServer: quay.io/calico/apiserver:v3.31.2
    APIServerFIPS: quay.io/calico/apiserver:v3.31.2-fips
    CNI: quay.io/calico/cni:v3.31.2
    CNIFIPS: quay.io/calico/cni:v3.31.2-fips
    CSI: quay.io/calico/csi:v3.31.2
    CSIFIPS: quay.io/calico/csi:v3.31.2-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.31.2
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.31.2-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.31.2
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.31.2
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.31.2
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.31.2
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.31.2
    Goldmane: quay.io/calico/goldmane:v3.31.2
    Guardian: quay.io/calico/guardian:v3.31.2
    KubeControllers: quay.io/calico/kube-controllers:v3.31.2
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.31.2-fips
    Node: quay.io/calico/node:v3.31.2
    NodeFIPS: quay.io/calico/node:v3.31.2-fips
    Typha: quay.io/calico/typha:v3.31.2
    TyphaFIPS: quay.io/calico/typha:v3.31.2-fips
    Whisker: quay.io/calico/whisker:v3.31.2
    WhiskerBackend: quay.io/calico/whisker-backend:v3.31.2
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.40.3, v1.40.4, v1.40.5, v1.40.6, v1.41.1]
  images:
    APIServer: quay.io/calico/apiserver:v3.31.3
    APIServerFIPS: quay.io/calico/apiserver:v3.31.3-fips
    CNI: quay.io/calico/cni:v3.31.3
    CNIFIPS: quay.io/calico/cni:v3.31.3-fips
    CSI: quay.io/calico/csi:v3.31.3
    CSIFIPS: quay.io/calico/csi:v3.31.3-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.31.3
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.31.3-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.31.3
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.31.3
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.31.3
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.31.3
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.31.3
    Goldmane: quay.io/calico/goldmane:v3.31.3
    Guardian: quay.io/calico/guardian:v3.31.3
    KubeControllers: quay.io/calico/kube-controllers:v3.31.3
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.31.3-fips
    Node: quay.io/calico/node:v3.31.3
    NodeFIPS: quay.io/calico/node:v3.31.3-fips
    Typha: quay.io/calico/typha:v3.31.3
    TyphaFIPS: quay.io/calico/typha:v3.31.3-fips
    Whisker: quay.io/calico/whisker:v3.31.3
    WhiskerBackend: quay.io/calico/whisker-backend:v3.31.3
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.40.7]
  images:
    APIServer: quay.io/calico/apiserver:v3.31.4
    APIServerFIPS: quay.io/calico/apiserver:v3.31.4-fips
    CNI: quay.io/calico/cni:v3.31.4
    CNIFIPS: quay.io/calico/cni:v3.31.4-fips
    CSI: quay.io/calico/csi:v3.31.4
    CSIFIPS: quay.io/calico/csi:v3.31.4-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.31.4
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.31.4-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.31.4
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.31.4
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.31.4
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.31.4
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.31.4
    Goldmane: quay.io/calico/goldmane:v3.31.4
    Guardian: quay.io/calico/guardian:v3.31.4
    KubeControllers: quay.io/calico/kube-controllers:v3.31.4
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.31.4-fips
    Node: quay.io/calico/node:v3.31.4
    NodeFIPS: quay.io/calico/node:v3.31.4-fips
    Typha: quay.io/calico/typha:v3.31.4
    TyphaFIPS: quay.io/calico/typha:v3.31.4-fips
    Whisker: quay.io/calico/whisker:v3.31.4
    WhiskerBackend: quay.io/calico/whisker-backend:v3.31.4
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.40.8, v1.40.9, v1.40.10, v1.40.11, v1.40.12]
  images:
    APIServer: quay.io/calico/apiserver:v3.31.5
    APIServerFIPS: quay.io/calico/apiserver:v3.31.5-fips
    CNI: quay.io/calico/cni:v3.31.5
    CNIFIPS: quay.io/calico/cni:v3.31.5-fips
    CSI: quay.io/calico/csi:v3.31.5
    CSIFIPS: quay.io/calico/csi:v3.31.5-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.31.5
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.31.5-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.31.5
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.31.5
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.31.5
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.31.5
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.31.5
    Goldmane: quay.io/calico/goldmane:v3.31.5
    Guardian: quay.io/calico/guardian:v3.31.5
    KubeControllers: quay.io/calico/kube-controllers:v3.31.5
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.31.5-fips
    Node: quay.io/calico/node:v3.31.5
    NodeFIPS: quay.io/calico/node:v3.31.5-fips
    Typha: quay.io/calico/typha:v3.31.5
    TyphaFIPS: quay.io/calico/typha:v3.31.5-fips
    Whisker: quay.io/calico/whisker:v3.31.5
    WhiskerBackend: quay.io/calico/whisker-backend:v3.31.5
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.40.13, v1.40.14]
  images:
    APIServer: quay.io/calico/apiserver:v3.31.6
    APIServerFIPS: quay.io/calico/apiserver:v3.31.6-fips
    CNI: quay.io/calico/cni:v3.31.6
    CNIFIPS: quay.io/calico/cni:v3.31.6-fips
    CSI: quay.io/calico/csi:v3.31.6
    CSIFIPS: quay.io/calico/csi:v3.31.6-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.31.6
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.31.6-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.31.6
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.31.6
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.31.6
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.31.6
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.31.6
    Goldmane: quay.io/calico/goldmane:v3.31.6
    Guardian: quay.io/calico/guardian:v3.31.6
    KubeControllers: quay.io/calico/kube-controllers:v3.31.6
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.31.6-fips
    Node: quay.io/calico/node:v3.31.6
    NodeFIPS: quay.io/calico/node:v3.31.6-fips
    Typha: quay.io/calico/typha:v3.31.6
    TyphaFIPS: quay.io/calico/typha:v3.31.6-fips
    Whisker: quay.io/calico/whisker:v3.31.6
    WhiskerBackend: quay.io/calico/whisker-backend:v3.31.6
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.40.15]
  images:
    APIServer: quay.io/calico/apiserver:v3.31.7
    APIServerFIPS: quay.io/calico/apiserver:v3.31.7-fips
    CNI: quay.io/calico/cni:v3.31.7
    CNIFIPS: quay.io/calico/cni:v3.31.7-fips
    CSI: quay.io/calico/csi:v3.31.7
    CSIFIPS: quay.io/calico/csi:v3.31.7-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.31.7
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.31.7-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.31.7
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.31.7
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.31.7
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.31.7
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.31.7
    Goldmane: quay.io/calico/goldmane:v3.31.7
    Guardian: quay.io/calico/guardian:v3.31.7
    KubeControllers: quay.io/calico/kube-controllers:v3.31.7
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.31.7-fips
    Node: quay.io/calico/node:v3.31.7
    NodeFIPS: quay.io/calico/node:v3.31.7-fips
    Typha: quay.io/calico/typha:v3.31.7
    TyphaFIPS: quay.io/calico/typha:v3.31.7-fips
    Whisker: quay.io/calico/whisker:v3.31.7
    WhiskerBackend: quay.io/calico/whisker-backend:v3.31.7
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.42.0, v1.42.1, v1.42.2]
  images:
    APIServer: quay.io/calico/apiserver:v3.32.0
    APIServerFIPS: quay.io/calico/apiserver:v3.32.0-fips
    CNI: quay.io/calico/cni:v3.32.0
    CNIFIPS: quay.io/calico/cni:v3.32.0-fips
    CSI: quay.io/calico/csi:v3.32.0
    CSIFIPS: quay.io/calico/csi:v3.32.0-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.32.0
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.32.0-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.32.0
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.32.0
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.32.0
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.32.0
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.32.0
    Goldmane: quay.io/calico/goldmane:v3.32.0
    Guardian: quay.io/calico/guardian:v3.32.0
    IstioInstallCNI: quay.io/calico/istio-install-cni:v3.32.0
    IstioPilot: quay.io/calico/istio-pilot:v3.32.0
    IstioProxyv2: quay.io/calico/istio-proxyv2:v3.32.0
    IstioZTunnel: quay.io/calico/istio-ztunnel:v3.32.0
    KubeControllers: quay.io/calico/kube-controllers:v3.32.0
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.32.0-fips
    Node: quay.io/calico/node:v3.32.0
    NodeFIPS: quay.io/calico/node:v3.32.0-fips
    Typha: quay.io/calico/typha:v3.32.0
    TyphaFIPS: quay.io/calico/typha:v3.32.0-fips
    Webhooks: quay.io/calico/webhooks:v3.32.0
    Whisker: quay.io/calico/whisker:v3.32.0
    WhiskerBackend: quay.io/calico/whisker-backend:v3.32.0
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.42.3, v1.42.4]
  images:
    APIServer: quay.io/calico/apiserver:v3.32.1
    APIServerFIPS: quay.io/calico/apiserver:v3.32.1-fips
    CNI: quay.io/calico/cni:v3.32.1
    CNIFIPS: quay.io/calico/cni:v3.32.1-fips
    CSI: quay.io/calico/csi:v3.32.1
    CSIFIPS: quay.io/calico/csi:v3.32.1-fips
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.32.1
    CSIRegistrarFIPS: quay.io/calico/node-driver-registrar:v3.32.1-fips
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.32.1
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.32.1
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.32.1
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.32.1
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.32.1
    Goldmane: quay.io/calico/goldmane:v3.32.1
    Guardian: quay.io/calico/guardian:v3.32.1
    IstioInstallCNI: quay.io/calico/istio-install-cni:v3.32.1
    IstioPilot: quay.io/calico/istio-pilot:v3.32.1
    IstioProxyv2: quay.io/calico/istio-proxyv2:v3.32.1
    IstioZTunnel: quay.io/calico/istio-ztunnel:v3.32.1
    KubeControllers: quay.io/calico/kube-controllers:v3.32.1
    KubeControllersFIPS: quay.io/calico/kube-controllers:v3.32.1-fips
    Node: quay.io/calico/node:v3.32.1
    NodeFIPS: quay.io/calico/node:v3.32.1-fips
    Typha: quay.io/calico/typha:v3.32.1
    TyphaFIPS: quay.io/calico/typha:v3.32.1-fips
    Webhooks: quay.io/calico/webhooks:v3.32.1
    Whisker: quay.io/calico/whisker:v3.32.1
    WhiskerBackend: quay.io/calico/whisker-backend:v3.32.1
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
- releases: [v1.43.0]
  images:
    APIServer: quay.io/calico/apiserver:v3.32.0
    CNI: quay.io/calico/cni:v3.32.0
    CSI: quay.io/calico/csi:v3.32.0
    CSIRegistrar: quay.io/calico/node-driver-registrar:v3.32.0
    CSRInitContainer: quay.io/calico/key-cert-provisioner:v3.32.0
    EnvoyGateway: quay.io/calico/envoy-gateway:v3.32.0
    EnvoyProxy: quay.io/calico/envoy-proxy:v3.32.0
    EnvoyRatelimit: quay.io/calico/envoy-ratelimit:v3.32.0
    FlexVolume: quay.io/calico/pod2daemon-flexvol:v3.32.0
    Goldmane: quay.io/calico/goldmane:v3.32.0
    Guardian: quay.io/calico/guardian:v3.32.0
    IstioInstallCNI: quay.io/calico/istio-install-cni:v3.32.0
    IstioPilot: quay.io/calico/istio-pilot:v3.32.0
    IstioProxyv2: quay.io/calico/istio-proxyv2:v3.32.0
    IstioZTunnel: quay.io/calico/istio-ztunnel:v3.32.0
    KubeControllers: quay.io/calico/kube-controllers:v3.32.0
    Node: quay.io/calico/node:v3.32.0
    Typha: quay.io/calico/typha:v3.32.0
    Webhooks: quay.io/calico/webhooks:v3.32.0
    Whisker: quay.io/calico/whisker:v3.32.0
    WhiskerBackend: quay.io/calico/whisker-backend:v3.32.0
  evidence: pkg/components/calico.go, pkg/components/images.go of github.com/tigera/operator
