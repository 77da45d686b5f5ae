# What the chart's policy does to a pod, as a patch for a cluster that has no MutatingAdmissionPolicy.
# Copy it, fill in the lines marked CHANGE, and list it under `patches` in a kustomization or run:
#   kubectl patch deployment orders --patch-file wrap-patch.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders # CHANGE
spec:
  template:
    metadata:
      # CHANGE: if the pod already has one of these, repeat its list here, with commas.
      annotations:
        traffic.sidecar.istio.io/excludeOutboundPorts: "9477"
        config.linkerd.io/skip-outbound-ports: "9477"
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: lastgasp-install
    spec:
      initContainers:
        - name: lastgasp-install
          image: lastgasp:0.2.0 # CHANGE: your registry
          imagePullPolicy: IfNotPresent
          args: [install, /.lastgasp]
          # CHANGE: the same as the app's, so that quotas and the pod's QoS class stay as they are.
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { cpu: 500m, memory: 256Mi }
          securityContext:
            runAsNonRoot: true # CHANGE: add `runAsUser: 65532` if the pod sets `runAsUser: 0`
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: lastgasp-install, mountPath: /.lastgasp }
      containers:
        - name: app # CHANGE
          # CHANGE: after the two dashes, the container's own command or its image's entrypoint. Its args stay.
          command: [/.lastgasp/lastgasp, run, --, node]
          env:
            - name: LASTGASP_SERVICE
              valueFrom:
                fieldRef: { fieldPath: "metadata.labels['app.kubernetes.io/name']" }
            - name: LASTGASP_SERVICE_VERSION
              valueFrom:
                fieldRef: { fieldPath: "metadata.labels['app.kubernetes.io/version']" }
            - { name: LASTGASP_GRACE, value: 30s } # CHANGE: terminationGracePeriodSeconds, less any preStop
            - { name: LASTGASP_PUSH, value: "http://lastgasp.lastgasp.svc:9477" } # CHANGE: lastgasp.NAMESPACE.svc
            - name: LASTGASP_TOKEN
              valueFrom:
                secretKeyRef: { name: lastgasp, key: token, optional: true }
          volumeMounts:
            - { name: lastgasp-install, mountPath: /.lastgasp, readOnly: true }
      volumes:
        - { name: lastgasp-install, emptyDir: {} }
