# An "operator" that does nothing: a lone etcd, since that image is at hand.
apiVersion: apps/v1
kind: Deployment
metadata: {name: idler}
spec:
  selector:
    matchLabels: {app: idler}
  template:
    metadata:
      labels: {app: idler}
    spec:
      securityContext: {runAsNonRoot: {{ .Values.nonRoot }}}
      containers:
        - name: idler
          image: {{ .Values.image | quote }}
          imagePullPolicy: Never
          command: [/usr/local/bin/etcd, {{ .Values.flag | quote }}]
          # Or one that crashes at once would be Ready for a moment, and its installation might be over by then.
          readinessProbe: {exec: {command: [/usr/local/bin/etcdctl, endpoint, health]}, periodSeconds: 1}
          # From the step before, so that the order of the steps matters.
          envFrom: [{configMapRef: {name: kustomized-settings}}]
