# Written by `make operator-data`. Do not edit it.
- releases: [v0.79.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.27.0
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.79.0
    Prometheus: quay.io/prometheus/prometheus:v3.0.1
    Thanos: quay.io/thanos/thanos:v0.37.2
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.79.1]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.27.0
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.79.1
    Prometheus: quay.io/prometheus/prometheus:v3.0.1
    Thanos: quay.io/thanos/thanos:v0.37.2
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.79.2]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.27.0
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.79.2
    Prometheus: quay.io/prometheus/prometheus:v3.0.1
    Thanos: quay.io/thanos/thanos:v0.37.2
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.80.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.28.0
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.80.0
    Prometheus: quay.io/prometheus/prometheus:v3.1.0
    Thanos: quay.io/thanos/thanos:v0.37.2
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.80.1]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.28.0
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.80.1
    Prometheus: quay.io/prometheus/prometheus:v3.1.0
    Thanos: quay.io/thanos/thanos:v0.37.2
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.81.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.28.0
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.81.0
    Prometheus: quay.io/prometheus/prometheus:v3.2.1
    Thanos: quay.io/thanos/thanos:v0.37.2
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.82.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.28.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.82.0
    Prometheus: quay.io/prometheus/prometheus:v3.2.1
    Thanos: quay.io/thanos/thanos:v0.38.0
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.82.1]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.28.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.82.1
    Prometheus: quay.io/prometheus/prometheus:v3.2.1
    Thanos: quay.io/thanos/thanos:v0.38.0
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.82.2]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.28.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.82.2
    Prometheus: quay.io/prometheus/prometheus:v3.2.1
    Thanos: quay.io/thanos/thanos:v0.38.0
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.83.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.28.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.83.0
    Prometheus: quay.io/prometheus/prometheus:v3.4.0
    Thanos: quay.io/thanos/thanos:v0.38.0
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.84.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.28.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.84.0
    Prometheus: quay.io/prometheus/prometheus:v3.4.2
    Thanos: quay.io/thanos/thanos:v0.39.1
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.84.1]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.28.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.84.1
    Prometheus: quay.io/prometheus/prometheus:v3.4.2
    Thanos: quay.io/thanos/thanos:v0.39.1
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.85.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.28.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.85.0
    Prometheus: quay.io/prometheus/prometheus:v3.5.0
    Thanos: quay.io/thanos/thanos:v0.39.2
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.86.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.28.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.86.0
    Prometheus: quay.io/prometheus/prometheus:v3.6.0
    Thanos: quay.io/thanos/thanos:v0.39.2
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.86.1]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.28.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.86.1
    Prometheus: quay.io/prometheus/prometheus:v3.6.0
    Thanos: quay.io/thanos/thanos:v0.39.2
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.86.2]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.28.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.86.2
    Prometheus: quay.io/prometheus/prometheus:v3.6.0
    Thanos: quay.io/thanos/thanos:v0.39.2
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.87.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.29.0
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.87.0
    Prometheus: quay.io/prometheus/prometheus:v3.7.3
    Thanos: quay.io/thanos/thanos:v0.39.2
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.87.1]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.29.0
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.87.1
    Prometheus: quay.io/prometheus/prometheus:v3.7.3
    Thanos: quay.io/thanos/thanos:v0.39.2
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.88.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.30.0
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.88.0
    Prometheus: quay.io/prometheus/prometheus:v3.9.1
    Thanos: quay.io/thanos/thanos:v0.40.1
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.88.1]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.30.0
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.88.1
    Prometheus: quay.io/prometheus/prometheus:v3.9.1
    Thanos: quay.io/thanos/thanos:v0.40.1
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.89.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.31.0
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.89.0
    Prometheus: quay.io/prometheus/prometheus:v3.9.1
    Thanos: quay.io/thanos/thanos:v0.40.1
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.90.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.31.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.90.0
    Prometheus: quay.io/prometheus/prometheus:v3.10.0
    Thanos: quay.io/thanos/thanos:v0.41.0
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.90.1]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.31.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.90.1
    Prometheus: quay.io/prometheus/prometheus:v3.10.0
    Thanos: quay.io/thanos/thanos:v0.41.0
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.91.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.32.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.91.0
    Prometheus: quay.io/prometheus/prometheus:v3.11.3
    Thanos: quay.io/thanos/thanos:v0.41.0
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.92.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.33.0
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.92.0
    Prometheus: quay.io/prometheus/prometheus:v3.12.0
    Thanos: quay.io/thanos/thanos:v0.41.0
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.92.1]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.33.0
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.92.1
    Prometheus: quay.io/prometheus/prometheus:v3.12.0
    Thanos: quay.io/thanos/thanos:v0.41.0
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
- releases: [v0.93.0]
  images:
    Alertmanager: quay.io/prometheus/alertmanager:v0.33.1
    ConfigReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.93.0
    Prometheus: quay.io/prometheus/prometheus:v3.13.1
    Thanos: quay.io/thanos/thanos:v0.42.2
  evidence: pkg/operator/defaults.go of github.com/prometheus-operator/prometheus-operator
