# An app whose image and entrypoint stay as they are. Needs Kubernetes 1.29 or later.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: billing
  template:
    metadata:
      labels:
        app.kubernetes.io/name: billing
      annotations:
        # A mesh's proxy can stop before the app does, so reports to the hub go around it.
        traffic.sidecar.istio.io/excludeOutboundPorts: "9477"
        config.linkerd.io/skip-outbound-ports: "9477"
    spec:
      # Shared by the app and the sidecar: keep the app's own deadline under 25 s.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        # One user, so that the sidecar can read the journal whatever the app's umask.
        runAsUser: 1000
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # For Node only. A Rust app needs neither this container nor NODE_OPTIONS.
        - name: lastgasp-probe
          image: lastgasp:0.2.0
          args: [probe, --out, /var/run/lastgasp/probe.cjs]
          resources:
            requests: { cpu: 10m, memory: 16Mi }
            limits: { memory: 64Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: lastgasp, mountPath: /var/run/lastgasp }
        # It has no readiness or liveness check, so that it never holds up the app's start or takes the pod out of service.
        - name: lastgasp
          image: lastgasp:0.2.0
          # Makes it a native sidecar, which is stopped after the app.
          restartPolicy: Always
          args: [serve, --watch, /var/run/lastgasp, --push, "http://lastgasp:9477"]
          env:
            - name: LASTGASP_TOKEN
              valueFrom:
                secretKeyRef: { name: lastgasp, key: token, optional: true }
          resources:
            requests: { cpu: 10m, memory: 32Mi }
            limits: { memory: 128Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: lastgasp, mountPath: /var/run/lastgasp, readOnly: true }
      containers:
        - name: app
          image: billing
          env:
            - { name: OTEL_SERVICE_NAME, value: billing }
            - { name: LASTGASP_JOURNAL, value: /var/run/lastgasp }
            - { name: NODE_OPTIONS, value: --require /var/run/lastgasp/probe.cjs }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: lastgasp, mountPath: /var/run/lastgasp }
      volumes:
        # No sizeLimit: passing one would evict the pod.
        - { name: lastgasp, emptyDir: {} }
