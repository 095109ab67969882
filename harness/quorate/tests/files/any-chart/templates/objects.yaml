# Installs the objects that it is given, and keeps the licence where a test can read it.
apiVersion: v1
kind: ConfigMap
metadata: {name: licence}
data: {text: {{ .Values.licence.text | quote }}}
{{- range .Values.objects }}
---
{{ toYaml . }}
{{- end }}
