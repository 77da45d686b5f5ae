apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: lastgasp
  namespace: {{ quote .Release.Namespace }}
spec:
  # One push URL is one store. A second replica would get half of each journal.
  replicas: 1
  serviceName: lastgasp
  selector:
    matchLabels:
      app.kubernetes.io/name: lastgasp
  template:
    metadata:
      labels:
        app.kubernetes.io/name: lastgasp
      annotations:
        # Reports come from outside the mesh, and a proxy that demands mutual TLS would refuse them.
        traffic.sidecar.istio.io/excludeInboundPorts: "9477"
        config.linkerd.io/skip-inbound-ports: "9477"
    spec:
      automountServiceAccountToken: false
      securityContext: {{- toYaml .Values.hub.podSecurityContext | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .Values.hub.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.hub.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: hub
          image: {{ include "lastgasp.image" . }}
          args: [serve, --listen, "0.0.0.0:9477", --state-dir, /var/lib/lastgasp]
          env:
            - name: LASTGASP_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ include "lastgasp.secret" . | quote }}, key: token }
            {{- with .Values.hub.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: http, containerPort: 9477 }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            # Until it is ready, stopping pods have nowhere to report.
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml .Values.hub.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /var/lib/lastgasp }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.hub.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.hub.storage }} }
