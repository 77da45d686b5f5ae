{{- define "lastgasp.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "lastgasp.secret" -}}
{{ .Values.token.existingSecret | default "lastgasp" }}
{{- end }}

{{/* The hub's namespace and those of wrap.namespaces, as a JSON list. */}}
{{- define "lastgasp.namespaces" -}}
{{ prepend .Values.wrap.namespaces .Release.Namespace | uniq | toJson }}
{{- end }}

{{/*
Capabilities lists kinds only when Helm has asked a cluster. Without one, as in `helm template`,
the next two helpers assume that the cluster has what the values ask for.
*/}}
{{- define "lastgasp.hasOperator" -}}
{{- $served := .Capabilities.APIVersions }}
{{- if or ($served.Has "monitoring.coreos.com/v1") (not ($served.Has "v1/Pod")) }}true{{ end }}
{{- end }}

{{/* The API version of MutatingAdmissionPolicy, or nothing if the cluster has none. */}}
{{- define "lastgasp.policyVersion" -}}
{{- $served := .Capabilities.APIVersions }}
{{- if $served.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}v1
{{- else if $served.Has "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy" }}v1beta1
{{- else if not ($served.Has "v1/Pod") }}
{{- semverCompare ">=1.36-0" .Capabilities.KubeVersion.Version | ternary "v1" "v1beta1" }}
{{- end }}
{{- end }}
