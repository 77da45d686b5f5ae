apiVersion: v1
kind: Service
metadata:
  name: lastgasp
  namespace: {{ quote .Release.Namespace }}
  labels:
    app.kubernetes.io/name: lastgasp
spec:
  selector:
    app.kubernetes.io/name: lastgasp
  ports:
    - name: http
      port: 9477
      targetPort: http
