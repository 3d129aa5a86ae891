apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  containers:
  - {name: app, image: "quay.io/lab/app:{{ .Values.tag | default .Chart.Version }}"}
  - {name: kubectl, image: "quay.io/lab/kubectl:{{ .Capabilities.KubeVersion.Version }}"}
  {{- if .Capabilities.APIVersions.Has "batch/v1/CronJob" }}
  - {name: timer, image: "quay.io/lab/timer:1"}
  {{- end }}
  {{- if .Values.option }}
  - {name: option, image: "quay.io/lab/option:1"}
  {{- end }}
  {{- if .Release.IsUpgrade }}
  - {name: migration, image: "quay.io/lab/migration:1"}
  {{- end }}
