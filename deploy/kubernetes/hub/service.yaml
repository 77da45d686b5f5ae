# Generated from deploy/helm by deploy/kubernetes/render.sh. Do not edit.
apiVersion: v1
kind: Service
metadata:
  name: lastgasp
  labels:
    app.kubernetes.io/name: lastgasp
spec:
  selector:
    app.kubernetes.io/name: lastgasp
  ports:
    - name: http
      port: 9477
      targetPort: http
