# Written by `make operator-data`. Do not edit it.
- releases: [v0.120.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.19.0-alpha
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.53.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.51b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.120.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.120.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.120.0
  evidence: versions.txt, main.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.121.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.19.0-alpha
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.53.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.51b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.121.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.121.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.121.0
  evidence: versions.txt, main.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.122.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.19.0-alpha
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.56.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.51b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.122.1
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.122.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.122.0
  evidence: versions.txt, main.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.123.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.19.0-alpha
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.57.1
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.51b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.123.1
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.123.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.123.0
  evidence: versions.txt, main.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.124.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.19.0-alpha
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.58.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.53b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.124.1
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.124.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.124.0
  evidence: versions.txt, main.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.125.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.19.0-alpha
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.58.1
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.53b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.125.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.125.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.125.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.126.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.21.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.58.1
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.54b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.126.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.126.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.126.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.127.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.21.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.58.1
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.54b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.127.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.127.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.127.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.129.1]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.21.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.58.1
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.54b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.129.1
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.129.1
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.129.1
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.131.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.22.1
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.62.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.57b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.131.1
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.131.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.131.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.132.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.22.1
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.62.2
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.57b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.132.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.132.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.132.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.134.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.22.1
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.63.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.58b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.134.1
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.134.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.134.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.135.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.22.1
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.63.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.58b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.135.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.135.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.135.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.136.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.22.1
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.64.1
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.58b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.136.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.136.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.136.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.137.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.22.1
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.64.1
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.59b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.137.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.137.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.137.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.138.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.22.1
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.64.1
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.59b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.138.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.138.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.138.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.139.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.22.1
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.66.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.59b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.139.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.139.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.139.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.140.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.22.1
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.66.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.59b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.140.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.140.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.140.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.141.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.22.1
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.67.2
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.60b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.141.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.141.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.141.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.142.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.22.1
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.67.3
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.60b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.142.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.142.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.142.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.143.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.22.1
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.67.3
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.60b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.143.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.143.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.143.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.144.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.23.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.69.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.60b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.144.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.144.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.144.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.145.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.23.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.70.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.60b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.145.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.145.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.145.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.146.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.23.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.71.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.60b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.146.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.146.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.146.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.147.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.23.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.71.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.60b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.147.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.147.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.147.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.148.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.23.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.71.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.60b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.148.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.148.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.148.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.149.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.2.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.23.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.73.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.61b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.149.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.149.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.149.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.150.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.15.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.23.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:1.33.6
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.73.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.61b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.150.1
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.150.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.150.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.151.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.15.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.24.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:2.27.0
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.75.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.62b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.151.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.151.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.151.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.153.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.15.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.24.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:2.28.1
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.76.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.63b1
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.153.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.153.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.153.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.154.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.15.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.24.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:2.28.1
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.77.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.64b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.154.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.154.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.154.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.155.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.16.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.24.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:2.29.0
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.78.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.64b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.155.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.155.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.155.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.156.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.16.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.24.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:2.29.0
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.78.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.64b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.156.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.156.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.156.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.157.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.16.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.24.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:2.30.0
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.78.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.64b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.157.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.157.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.157.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
- releases: [v0.158.0]
  images:
    AutoInstrumentationApacheHttpd: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationDotNet: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-dotnet:1.16.0
    AutoInstrumentationGo: ghcr.io/open-telemetry/opentelemetry-go-instrumentation/autoinstrumentation-go:v0.24.0
    AutoInstrumentationJava: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:2.30.0
    AutoInstrumentationNginx: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-apache-httpd:1.0.4
    AutoInstrumentationNodeJS: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.78.0
    AutoInstrumentationPython: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.64b0
    OpenTelemetryCollector: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.158.0
    OperatorOpAMPBridge: ghcr.io/open-telemetry/opentelemetry-operator/operator-opamp-bridge:0.158.0
    TargetAllocator: ghcr.io/open-telemetry/opentelemetry-operator/target-allocator:0.158.0
  evidence: versions.txt, main.go, internal/config/config.go of github.com/open-telemetry/opentelemetry-operator
