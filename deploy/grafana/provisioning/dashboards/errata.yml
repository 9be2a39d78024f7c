apiVersion: 1
providers:
  - name: Errata
    options: {path: /etc/grafana/dashboards}
