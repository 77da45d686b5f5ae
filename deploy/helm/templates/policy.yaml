{{- $version := include "lastgasp.policyVersion" . }}
{{- if and .Values.wrap.enabled $version }}
{{- /* Two policies for the whole cluster would compete for pods. With one name, Helm refuses the second. */}}
{{- $name := empty .Values.wrap.namespaces | ternary "lastgasp" (print "lastgasp-" .Release.Namespace) }}
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
spec:
  policyName: {{ $name }}
  {{- if .Values.wrap.namespaces }}
  matchResources:
    namespaceSelector:
      matchExpressions:
        - { key: kubernetes.io/metadata.name, operator: In, values: {{ include "lastgasp.namespaces" . }} }
  {{- end }}
---
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ $name }}
spec:
  # If an expression fails, the pod is created as it came.
  failurePolicy: Ignore
  # Policies run before webhooks. On a second run, a proxy that a mesh has put first would be mistaken for the app.
  reinvocationPolicy: Never
  matchConstraints:
    objectSelector:
      matchLabels: { lastgasp/wrap: "true" }
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE] }
  matchConditions:
    - name: not-wrapped-yet
      expression: >-
        !(object.spec.containers + object.spec.?initContainers.orValue([]) + object.spec.?volumes.orValue([]))
          .exists(each, each.name == 'lastgasp-install')
    # A mirror pod only stands for a static pod, and may not name a secret.
    - name: no-mirror-pod
      expression: "!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue()"
    # A pod may have 256 KiB of annotations.
    - name: room-for-annotations
      expression: >-
        !has(object.metadata.annotations) || object.metadata.annotations
          .transformList(key, value, size(bytes(key + value))).sum() < 250000
  variables: {{- tpl (.Files.Get "files/wrap-variables.yaml") . | trim | nindent 4 }}
  mutations:
    # One patch, so that a pod gets all of it or nothing.
    - patchType: JSONPatch
      jsonPatch:
        expression: {{ tpl (.Files.Get "files/wrap-patch.cel") . | quote }}
{{- end }}
