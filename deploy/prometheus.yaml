scrape_configs:
  - job_name: kassay
    scrape_interval: 15s
    authorization: {credentials_file: /run/secrets/metrics-token}
    static_configs: [{targets: ["kassay:8080"]}]
