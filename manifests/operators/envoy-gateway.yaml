# Written by `make operator-data`. Do not edit it.
- releases: [v1.4.0]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.34.1
    RateLimit: docker.io/envoyproxy/ratelimit:3e085e5b
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.4.1, v1.4.2]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.34.1
    RateLimit: docker.io/envoyproxy/ratelimit:bb4dae24
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.4.3]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.34.4
    RateLimit: docker.io/envoyproxy/ratelimit:bb4dae24
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.4.4]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.34.7
    RateLimit: docker.io/envoyproxy/ratelimit:e74a664a
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.4.5, v1.4.6]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.34.10
    RateLimit: docker.io/envoyproxy/ratelimit:e74a664a
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.5.0]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.35.0
    RateLimit: docker.io/envoyproxy/ratelimit:a90e0e5d
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.5.1, v1.5.2, v1.5.3]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.35.3
    RateLimit: docker.io/envoyproxy/ratelimit:e74a664a
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.5.4, v1.5.5]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.35.6
    RateLimit: docker.io/envoyproxy/ratelimit:e74a664a
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.5.6]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.35.7
    RateLimit: docker.io/envoyproxy/ratelimit:e74a664a
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.5.7, v1.5.8, v1.5.9]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.35.8
    RateLimit: docker.io/envoyproxy/ratelimit:e74a664a
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.6.0]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.36.2
    RateLimit: docker.io/envoyproxy/ratelimit:99d85510
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.6.1, v1.6.2]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.36.3
    RateLimit: docker.io/envoyproxy/ratelimit:99d85510
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.6.3, v1.6.4]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.36.4
    RateLimit: docker.io/envoyproxy/ratelimit:3fb70258
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.6.5]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.36.5
    RateLimit: docker.io/envoyproxy/ratelimit:c8765e89
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.6.6, v1.6.7]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.36.6
    RateLimit: docker.io/envoyproxy/ratelimit:05c08d03
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.7.0]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.37.0
    RateLimit: docker.io/envoyproxy/ratelimit:3fb70258
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.7.1]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.37.1
    RateLimit: docker.io/envoyproxy/ratelimit:c8765e89
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.7.2, v1.7.3]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.37.2
    RateLimit: docker.io/envoyproxy/ratelimit:05c08d03
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.7.4]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.37.3
    RateLimit: docker.io/envoyproxy/ratelimit:b8d893f3
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.7.5]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.37.5
    RateLimit: docker.io/envoyproxy/ratelimit:f2fb1577
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.8.0]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.38.0
    RateLimit: docker.io/envoyproxy/ratelimit:ff287602
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.8.1]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.38.1
    RateLimit: docker.io/envoyproxy/ratelimit:ff287602
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.8.2, v1.8.3]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.38.3
    RateLimit: docker.io/envoyproxy/ratelimit:1e50889b
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
- releases: [v1.9.0]
  images:
    EnvoyProxy: docker.io/envoyproxy/envoy:distroless-v1.39.0
    RateLimit: docker.io/envoyproxy/ratelimit:17b1956c
  evidence: api/v1alpha1/shared_types.go of github.com/envoyproxy/gateway
