apiVersion: 1
providers:
  - {name: kassay, type: file, options: {path: /etc/grafana/boards}}
