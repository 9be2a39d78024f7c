# The one server that audits, prunes and publishes, and serves the console.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: errata-home}
spec:
  serviceName: errata-home
  replicas: 1
  selector:
    matchLabels: {app: errata-home}
  template:
    metadata:
      labels: {app: errata-home}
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
          args: [serve, --host, 0.0.0.0]
          ports: [{name: http, containerPort: 8742}]
          envFrom:
            - configMapRef: {name: errata-environment}
            - secretRef: {name: errata}
          volumeMounts:
            - {name: settings, mountPath: /etc/errata, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: scratch, mountPath: /tmp}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            failureThreshold: 60
          readinessProbe:  # not /readyz: while Kafka is away the gate still answers, and must stay in reach
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - {name: settings, configMap: {name: errata-settings}}
        - {name: scratch, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata: {name: errata-home}
spec:
  selector: {app: errata-home}
  ports: [{name: http, port: 8742}]
