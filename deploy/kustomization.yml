# kubectl apply -k deploy. It brings no Kafka and no Prometheus: name yours.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [kubernetes/home.yml, kubernetes/edge.yml, kubernetes/worker.yml, kubernetes/auditor.yml]
images:
  - {name: errata, newName: errata, newTag: 0.2.0}
configMapGenerator:
  - name: errata-settings
    files: [errata.yml]
  - name: errata-environment
    literals: [ERRATA_CONFIG=/etc/errata/errata.yml, "ERRATA_KAFKA=kafka:9092"]
