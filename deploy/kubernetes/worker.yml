# Workers. More of them than partitions stand idle.
apiVersion: apps/v1
kind: Deployment
metadata: {name: errata-worker}
spec:
  replicas: 2
  selector:
    matchLabels: {app: errata-worker}
  template:
    metadata:
      labels: {app: errata-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: errata
          image: errata
          args: [worker, --metrics, "0.0.0.0:9742"]
          ports: [{name: http, containerPort: 9742}]
          envFrom:
            - configMapRef: {name: errata-environment}
            - secretRef: {name: errata}
          volumeMounts:
            - {name: settings, mountPath: /etc/errata, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: scratch, mountPath: /tmp}
          readinessProbe:
            httpGet: {path: /metrics, port: http}
          livenessProbe:
            httpGet: {path: /metrics, port: http}
            initialDelaySeconds: 30
            timeoutSeconds: 10
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - {name: settings, configMap: {name: errata-settings}}
        - {name: scratch, emptyDir: {}}
        - {name: data, emptyDir: {}}
