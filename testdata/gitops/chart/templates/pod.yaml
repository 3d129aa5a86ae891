apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}
spec:
  containers:
  - name: main
    image: quay.io/lab/{{ tpl .Values.name . }}:{{ required "a tag is needed" .Values.tag }}
