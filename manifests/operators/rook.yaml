# Written by `make operator-data`. Do not edit it.
- releases: [v1.15.0]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.6.1
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.9.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.12.0
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.0.1
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.11.1
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v1.11.1
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.0.1
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go of github.com/rook/rook
- releases: [v1.15.1]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.6.1
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.9.1
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.12.0
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.0.1
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.11.1
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v1.11.1
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.0.1
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go of github.com/rook/rook
- releases: [v1.15.2, v1.15.3, v1.15.4, v1.15.5, v1.15.6]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.6.1
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.9.1
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.12.2
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.0.1
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.11.1
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v1.11.1
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.0.1
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go of github.com/rook/rook
- releases: [v1.15.7, v1.15.8, v1.15.9]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.6.1
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.9.1
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.12.3
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.0.1
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.11.1
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v1.11.1
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.0.1
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go of github.com/rook/rook
- releases: [v1.16.0]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.6.1
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.11.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.13.0
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.0.1
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.11.1
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v1.11.1
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.0.1
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go of github.com/rook/rook
- releases: [v1.16.1]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.6.1
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.11.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.13.0
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.0.1
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.11.1
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v1.11.1
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.2.0
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go of github.com/rook/rook
- releases: [v1.16.2, v1.16.3, v1.16.4, v1.16.5]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.8.0
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.11.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.13.0
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.1.0
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.13.0
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v1.13.1
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.2.0
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go of github.com/rook/rook
- releases: [v1.16.6, v1.16.7, v1.16.8, v1.16.9]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.8.0
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.11.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.13.1
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.1.0
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.13.0
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v1.13.1
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.2.0
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go of github.com/rook/rook
- releases: [v1.17.0, v1.17.1, v1.17.2]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.8.0
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.12.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.14.0
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.1.0
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.13.0
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v1.13.1
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.2.0
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go of github.com/rook/rook
- releases: [v1.17.3, v1.17.4, v1.17.5]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.8.1
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.12.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.14.0
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.2.0
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.13.0
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v1.13.2
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.2.1
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go of github.com/rook/rook
- releases: [v1.17.6]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.8.1
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.12.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.14.1
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.2.0
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.13.0
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v1.13.2
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.2.1
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go of github.com/rook/rook
- releases: [v1.17.7, v1.17.8, v1.17.9]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.8.1
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.12.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.14.2
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.2.0
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.13.0
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v1.13.2
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.2.1
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go of github.com/rook/rook
- releases: [v1.18.0, v1.18.1, v1.18.2, v1.18.3, v1.18.4, v1.18.5, v1.18.6, v1.18.7, v1.18.8, v1.18.9, v1.18.10, v1.18.11]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.8.1
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.13.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.15.0
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.2.0
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.13.0
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v1.13.2
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.2.1
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go of github.com/rook/rook
- releases: [v1.19.0, v1.19.1]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.10.0
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.14.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.16.0
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    NVMeOF: quay.io/ceph/nvmeof:1.5
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v6.0.0
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.15.0
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v2.0.0
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.4.0
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go, pkg/operator/ceph/nvmeof/spec.go of github.com/rook/rook
- releases: [v1.19.2]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.10.0
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.14.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.16.1
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    NVMeOF: quay.io/ceph/nvmeof:1.5
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v6.0.0
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.15.0
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v2.0.0
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.4.0
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go, pkg/operator/ceph/nvmeof/spec.go of github.com/rook/rook
- releases: [v1.19.3]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.11.0
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v20240513-v0.1.0-35-gefb3255
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.14.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.16.2
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.2
    NVMeOF: quay.io/ceph/nvmeof:1.5
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v6.1.1
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.16.0
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v2.1.0
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.5.0
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go, pkg/operator/ceph/nvmeof/spec.go of github.com/rook/rook
- releases: [v1.19.4, v1.19.5, v1.19.6, v1.19.7, v1.19.8, v1.19.9, v1.19.10]
  images:
    Attacher: registry.k8s.io/sig-storage/csi-attacher:v4.11.0
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v0.2.2
    CSIAddons: quay.io/csiaddons/k8s-sidecar:v0.14.0
    CSIPlugin: quay.io/cephcsi/cephcsi:v3.16.2
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.4
    NVMeOF: quay.io/ceph/nvmeof:1.5
    Provisioner: registry.k8s.io/sig-storage/csi-provisioner:v6.1.1
    Registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.16.0
    Resizer: registry.k8s.io/sig-storage/csi-resizer:v2.1.0
    Snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.5.0
  evidence: pkg/operator/ceph/csi/spec.go, pkg/operator/ceph/object/cosi/spec.go, pkg/operator/ceph/nvmeof/spec.go of github.com/rook/rook
- releases: [v1.20.0]
  images:
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v0.2.2
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.4
    NVMeOF: quay.io/ceph/nvmeof:1.5
  evidence: pkg/operator/ceph/object/cosi/spec.go, pkg/operator/ceph/nvmeof/spec.go of github.com/rook/rook
- releases: [v1.20.1, v1.20.2, v1.20.3, v1.20.4, v1.20.5, v1.20.6]
  images:
    COSISideCar: gcr.io/k8s-staging-sig-storage/objectstorage-sidecar:v0.2.2
    CephCOSIDriver: quay.io/ceph/cosi:v0.1.4
  evidence: pkg/operator/ceph/object/cosi/spec.go, pkg/operator/ceph/nvmeof/spec.go of github.com/rook/rook
