# An app under `lastgasp run`. Its image has: COPY --from=lastgasp:0.2.0 /lastgasp /usr/local/bin/lastgasp
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: orders
  template:
    metadata:
      labels:
        app.kubernetes.io/name: orders
      annotations:
        # A mesh's proxy can stop before the app does, so reports to the hub go around it.
        traffic.sidecar.istio.io/excludeOutboundPorts: "9477"
        config.linkerd.io/skip-outbound-ports: "9477"
    spec:
      # Leaves room for the drain delay, the deadline and 1.5 s to report. LASTGASP_GRACE repeats it.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: app
          image: orders
          command: [lastgasp, run, --]
          args: [node, /app/server.cjs]
          env:
            - { name: LASTGASP_SERVICE, value: orders }
            - { name: LASTGASP_PUSH, value: "http://lastgasp:9477" }
            - name: LASTGASP_TOKEN
              valueFrom:
                # A missing secret must not keep the app from starting.
                secretKeyRef: { name: lastgasp, key: token, optional: true }
            - { name: LASTGASP_LISTEN, value: "0.0.0.0:9477" }
            - { name: LASTGASP_READY, value: "http://127.0.0.1:8080/" }
            # The app goes on serving while the cluster stops routing to it. This replaces a preStop sleep.
            - { name: LASTGASP_DRAIN_DELAY, value: 5s }
            - { name: LASTGASP_DEADLINE, value: 20s }
            - { name: LASTGASP_GRACE, value: 30s }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: lastgasp, containerPort: 9477 }
          readinessProbe:
            httpGet: { path: /readyz, port: lastgasp }
            periodSeconds: 2
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
