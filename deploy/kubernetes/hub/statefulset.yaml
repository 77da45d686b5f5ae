# Generated from deploy/helm by deploy/kubernetes/render.sh. Do not edit.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: lastgasp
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
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: hub
          image: lastgasp:0.2.0
          args: [serve, --listen, "0.0.0.0:9477", --state-dir, /var/lib/lastgasp]
          env:
            - name: LASTGASP_TOKEN
              valueFrom:
                secretKeyRef: { name: "lastgasp", key: token }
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
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 50m
              memory: 128Mi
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
        resources:
          requests: { storage: 2Gi }
