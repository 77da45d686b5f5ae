{{- if not .Values.token.existingSecret }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace "lastgasp" }}
{{- $token := dig "data" "token" (randAlphaNum 48 | b64enc) $stored }}
{{- range include "lastgasp.namespaces" . | fromJsonArray }}
---
apiVersion: v1
kind: Secret
metadata:
  name: lastgasp
  namespace: {{ quote . }}
  annotations:
    # Running pods hold the token, so it outlives a reinstallation.
    helm.sh/resource-policy: keep
data:
  token: {{ $token | quote }}
{{- end }}
{{- end }}
