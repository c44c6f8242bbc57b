apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: { app: {{ .Release.Name | quote }} }
  template:
    metadata:
      labels: { app: {{ .Release.Name | quote }} }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: greeter
          image: {{ .Values.image | quote }}
          command: [sh, -c, 'echo "$GREETING"; exec sleep 86400']
          env:
            - name: GREETING
              value: {{ .Values.greeting | quote }}
