# Controllers that have no image compiled in which their manifests do not name. Any other workload that may start pods
# is a doubt, unless operators/ has its release. The entries are model-labelled, from the source that each cites.
#
# images      the ends of its own images' repositories
# since       the first release of which this holds; the default is all
# resources   its custom resources, as GROUP or GROUP/KIND, in which * is any text
# workloads   the kinds whose pods run images that only the controller's own manifest names
# settings    the flags, variables or ConfigMap keys that name those; the lack of one is a doubt
# names       patterns of images that its manifests must name; the lack of one is a doubt
# unfollowed  the annotations, variables, and keys in its resources, that lead to other images; each is a doubt
# injects     it fills in `image: auto`, and the pod templates in its namespace

- name: argo-cd
  images: [argoproj/argocd]
  resources: [argoproj.io/AppProject]
  evidence: no Go code of github.com/argoproj/argo-cd at v3.5.1 gives a container an image; it applies Applications
- name: argo-rollouts
  images: [argoproj/argo-rollouts]
  resources: [argoproj.io/Rollout, argoproj.io/Experiment, argoproj.io/*AnalysisTemplate, argoproj.io/AnalysisRun]
  evidence: no Go code of the controller in github.com/argoproj/argo-rollouts at v1.9.1 gives a container an image
- name: argo-server
  images: [argoproj/argocli]
  evidence: manifests/cluster-install-no-crds of github.com/argoproj/argo-workflows at v4.1.2; it only submits Workflows
- name: cdi
  images: [cdi-operator]
  resources: [cdi.kubevirt.io]
  workloads: [CDI, DataVolume, DataImportCron]
  settings: [CONTROLLER_IMAGE, IMPORTER_IMAGE, CLONER_IMAGE, APISERVER_IMAGE, UPLOAD_PROXY_IMAGE, UPLOAD_SERVER_IMAGE]
  evidence: pkg/operator/resources/namespaced/factory.go of github.com/kubevirt/containerized-data-importer at v1.64.0
- name: ceph-csi-operator
  images: [cephcsi/ceph-csi-operator]
  resources: [csi.ceph.io]
  workloads: [Driver]
  names: ["*cephcsi", "*csi-provisioner", "*csi-attacher", "*csi-resizer", "*csi-snapshotter", "*driver-registrar"]
  evidence: internal/controller/defaults.go of github.com/ceph/ceph-csi-operator at v1.0.4, which Rook overrides
- name: cert-manager
  images: [cert-manager-controller]
  resources: [cert-manager.io, acme.cert-manager.io]
  settings: [acme-http01-solver-image]
  evidence: pkg/issuer/acme/http/pod.go of github.com/cert-manager/cert-manager at v1.21.1
- name: crossplane
  images: [crossplane/crossplane]
  resources: [apiextensions.crossplane.io, pkg.crossplane.io/DeploymentRuntimeConfig]
  evidence: internal/controller/pkg/runtime of github.com/crossplane/crossplane at v2.3.4; it runs packages
- name: flux
  images:
    - fluxcd/kustomize-controller
    - fluxcd/helm-controller
    # These share the role that may create Kustomizations and HelmReleases.
    - fluxcd/source-controller
    - fluxcd/source-watcher
    - fluxcd/notification-controller
    - fluxcd/image-reflector-controller
    - fluxcd/image-automation-controller
  resources:
    [source.toolkit.fluxcd.io, source.extensions.fluxcd.io, notification.toolkit.fluxcd.io, image.toolkit.fluxcd.io]
  evidence: >-
    manifests/rbac of github.com/fluxcd/flux2 at v2.9.4; no Go code of kustomize-controller at v1.9.4 or of
    helm-controller at v1.6.3 gives a container an image
- name: gatekeeper
  images: [openpolicyagent/gatekeeper]
  resources: ["*.gatekeeper.sh"]
  unfollowed: [assignDomain, assignPath, assignTag]
  evidence: pkg/mutation/mutators/assignimage of github.com/open-policy-agent/gatekeeper at v3.23.0
- name: gpu-operator
  images: [nvidia/gpu-operator]
  evidence: ImagePath in internal/image/image.go of github.com/NVIDIA/gpu-operator at v26.3.3
- name: istio
  images: [istio/pilot, istio-release/pilot, release/pilot]
  resources: [networking.istio.io, security.istio.io, telemetry.istio.io, extensions.istio.io]
  names: ["*proxyv2"]
  unfollowed: [PILOT_ENABLE_AGENTGATEWAY]
  injects: true
  evidence: ProxyImage in pkg/kube/inject/inject.go of github.com/istio/istio at 1.30.3
- name: keda
  images: [kedacore/keda]
  resources: [keda.sh, eventing.keda.sh]
  evidence: no Go code of github.com/kedacore/keda at v2.20.2 gives a container an image; a ScaledJob has its pod
- name: keycloak
  images: [keycloak/keycloak-operator]
  resources: [k8s.keycloak.org]
  workloads: [Keycloak]
  settings: [RELATED_IMAGE_KEYCLOAK]
  evidence: >-
    kubernetes/kubernetes.yml of github.com/keycloak/keycloak-k8s-resources at 26.0.0; the operator's code takes
    spec.image, or else the one image of its config
- name: knative-serving
  images: [serving/cmd/controller]
  resources: [serving.knative.dev, "*.internal.knative.dev"]
  workloads: [Service, Configuration]
  names: ["*queue"]
  evidence: pkg/deployment/config.go and pkg/reconciler/revision of github.com/knative/serving at 98e5ef90aa
- name: kyverno
  images: [kyverno/kyverno, kyverno/background-controller]
  resources: [kyverno.io, policies.kyverno.io]
  evidence: no Go code of github.com/kyverno/kyverno at v1.19.0 gives a container an image; its policies do
- name: linkerd
  images: [linkerd/controller]
  resources: [linkerd.io, "*.linkerd.io"]
  names: ["*proxy"]
  unfollowed:
    - config.linkerd.io/enable-debug-sidecar
    - config.linkerd.io/proxy-image
    - config.linkerd.io/proxy-version
  evidence: pkg/k8s/labels.go of github.com/linkerd/linkerd2 at b24cd4059
- name: local-path-provisioner
  images: [rancher/local-path-provisioner]
  settings: [helperPod.yaml]
  evidence: main.go and provisioner.go of github.com/rancher/local-path-provisioner at v0.0.37
- name: longhorn
  images: [longhorn-manager]
  resources: [longhorn.io]
  settings: [engine-image, instance-manager-image, share-manager-image, CSI_ATTACHER_IMAGE, CSI_PROVISIONER_IMAGE]
  evidence: the flags in app of github.com/longhorn/longhorn-manager at v1.12.1
- name: mariadb-operator
  images: [mariadb-operator/mariadb-operator]
  resources: [k8s.mariadb.com]
  workloads: [MariaDB, MaxScale]
  settings: [RELATED_IMAGE_MARIADB, RELATED_IMAGE_MAXSCALE, RELATED_IMAGE_EXPORTER]
  evidence: pkg/environment/environment.go of github.com/mariadb-operator/mariadb-operator at 8970edf8
- name: openebs-localpv
  images: [openebs/provisioner-localpv]
  settings: [OPENEBS_IO_HELPER_IMAGE]
  evidence: cmd/provisioner-localpv/app/env.go of github.com/openebs/dynamic-localpv-provisioner at v4.0.0
- name: piraeus
  images: [piraeus-operator]
  resources: [piraeus.io]
  workloads: [LinstorCluster]
  names: ["*piraeus-server", "*piraeus-csi", "*csi-provisioner"]
  evidence: pkg/resources of github.com/piraeusdatastore/piraeus-operator at v2.6.0 has only keys of its ConfigMap
- name: postgres-operator
  images: [zalando/postgres-operator, acid/postgres-operator]
  resources: [acid.zalan.do]
  workloads: [postgresql]
  settings: [docker_image, connection_pooler_image, logical_backup_docker_image]
  evidence: pkg/util/config/config.go of github.com/zalando/postgres-operator at v2.0.1
- name: reloader
  images: [stakater/reloader]
  evidence: internal/pkg/callbacks of github.com/stakater/Reloader at v1.4.21; its Jobs are copies of the user's
- name: strimzi
  images: [strimzi/operator]
  resources: [kafka.strimzi.io, core.strimzi.io]
  workloads: [Kafka, KafkaConnect, KafkaMirrorMaker2, KafkaBridge]
  settings: [STRIMZI_KAFKA_IMAGES, STRIMZI_DEFAULT_TOPIC_OPERATOR_IMAGE, STRIMZI_DEFAULT_KAFKA_INIT_IMAGE]
  evidence: install/cluster-operator and the defaults in src/main of github.com/strimzi/strimzi-kafka-operator at 1.2.0
- name: tekton-pipelines
  images: [pipeline/controller-10a3e32792f33651396d02b6855a6e36, pipeline/cmd/controller]
  resources: [tekton.dev]
  workloads: [Task, TaskRun, Pipeline, PipelineRun]
  settings: [entrypoint-image, nop-image, shell-image]
  unfollowed: [resolver]
  evidence: cmd/controller/main.go and pkg/apis/pipeline/images.go of github.com/tektoncd/pipeline at v1.15.0
- name: trivy-operator
  images: [aquasec/trivy-operator, aquasecurity/trivy-operator]
  resources: [aquasecurity.github.io]
  settings: [trivy.repository, trivy.tag, node.collector.imageRef]
  evidence: pkg/plugins/trivy/config.go and pkg/trivyoperator/config.go of github.com/aquasecurity/trivy-operator at v0.32.0
- name: vault-k8s
  images: [hashicorp/vault-k8s]
  settings: [AGENT_INJECT_VAULT_IMAGE]
  evidence: subcommand/injector/flags.go of github.com/hashicorp/vault-k8s at v1.7.6
- name: velero
  images: [velero/velero]
  since: v1.16.0
  resources: [velero.io]
  evidence: >-
    pkg/restore/actions/pod_volume_restore_action.go and pkg/repository/maintenance of github.com/vmware-tanzu/velero
    at v1.18.1 run the server's own image; up to v1.15, the restore helper's is compiled in

# These start no pods, so their resources need no controller beside them.
- name: calico
  resources: [projectcalico.org, crd.projectcalico.org]
  evidence: the roles in manifests/calico.yaml of github.com/projectcalico/calico at v3.31.7
- name: cilium
  resources: [cilium.io]
  evidence: the operator's role in install/kubernetes/cilium of github.com/cilium/cilium at 01ed01f0c8
- name: cluster-api
  resources: [cluster.x-k8s.io, bootstrap.cluster.x-k8s.io, controlplane.cluster.x-k8s.io/KubeadmControlPlane*]
  evidence: imgprep reads these objects as kubeadm's config
- name: external-secrets
  resources: [external-secrets.io, generators.external-secrets.io]
  evidence: the roles in deploy/charts of github.com/external-secrets/external-secrets at v2.9.0
- name: metallb
  resources: [metallb.io]
  evidence: the roles in config/manifests/metallb-frr.yaml of github.com/metallb/metallb at v0.15.3
- name: multus
  resources: [k8s.cni.cncf.io]
  evidence: the role in deployments of github.com/k8snetworkplumbingwg/multus-cni at 95a0932350
- name: sealed-secrets
  resources: [bitnami.com/SealedSecret]
  evidence: the roles in helm/sealed-secrets of github.com/bitnami-labs/sealed-secrets at v0.36.6
- name: traefik
  resources: [traefik.io]
  evidence: the roles in traefik/templates/rbac of github.com/traefik/traefik-helm-chart at a8a66d0098
