# Servers that only ingest and gate. Agents talk to these.
apiVersion: apps/v1
kind: Deployment
metadata: {name: errata-edge}
spec:
  replicas: 2
  selector:
    matchLabels: {app: errata-edge}
  template:
    metadata:
      labels: {app: errata-edge}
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
          args: [serve, --edge, --host, 0.0.0.0]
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
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - {name: settings, configMap: {name: errata-settings}}
        - {name: scratch, emptyDir: {}}
        - {name: data, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: errata-edge}
spec:
  selector: {app: errata-edge}
  sessionAffinity: ClientIP  # a gate knows only the history that passed through it
  ports: [{name: http, port: 8742}]
