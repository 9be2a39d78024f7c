# Auditors: they share the night's embedding and, given a judge, its judging. With none, the home does it all.
apiVersion: apps/v1
kind: Deployment
metadata: {name: errata-auditor}
spec:
  replicas: 2
  selector:
    matchLabels: {app: errata-auditor}
  template:
    metadata:
      labels: {app: errata-auditor}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30  # what is then unanswered goes to another
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: errata
          image: errata
          args: [auditor, --metrics, "0.0.0.0:9743"]
          ports: [{name: http, containerPort: 9743}]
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
