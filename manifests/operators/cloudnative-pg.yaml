# Written by `make operator-data`. Do not edit it.
- releases: [v1.25.0]
  images:
    Pgbouncer: ghcr.io/cloudnative-pg/pgbouncer:1.23.0
    Postgres: ghcr.io/cloudnative-pg/postgresql:17.2
  evidence: pkg/versions/versions.go, pkg/specs/pgbouncer/deployments.go of github.com/cloudnative-pg/cloudnative-pg
- releases: [v1.25.1]
  images:
    Pgbouncer: ghcr.io/cloudnative-pg/pgbouncer:1.24.0
    Postgres: ghcr.io/cloudnative-pg/postgresql:17.4
  evidence: pkg/versions/versions.go, pkg/specs/pgbouncer/deployments.go of github.com/cloudnative-pg/cloudnative-pg
- releases: [v1.25.2, v1.25.3, v1.26.0, v1.26.1, v1.27.0]
  images:
    Pgbouncer: ghcr.io/cloudnative-pg/pgbouncer:1.24.1
    Postgres: ghcr.io/cloudnative-pg/postgresql:17.5
  evidence: pkg/versions/versions.go, pkg/specs/pgbouncer/deployments.go of github.com/cloudnative-pg/cloudnative-pg
- releases: [v1.25.4, v1.26.2, v1.27.1]
  images:
    Pgbouncer: ghcr.io/cloudnative-pg/pgbouncer:1.24.1
    Postgres: ghcr.io/cloudnative-pg/postgresql:18.0-system-trixie
  evidence: pkg/versions/versions.go, pkg/specs/pgbouncer/deployments.go of github.com/cloudnative-pg/cloudnative-pg
- releases: [v1.26.3, v1.27.2, v1.27.3, v1.28.0, v1.28.1]
  images:
    Pgbouncer: ghcr.io/cloudnative-pg/pgbouncer:1.25.1
    Postgres: ghcr.io/cloudnative-pg/postgresql:18.1-system-trixie
  evidence: pkg/versions/versions.go, pkg/specs/pgbouncer/deployments.go of github.com/cloudnative-pg/cloudnative-pg
- releases: [v1.27.4, v1.28.2, v1.28.3, v1.29.0, v1.29.1]
  images:
    Pgbouncer: ghcr.io/cloudnative-pg/pgbouncer:1.25.1
    Postgres: ghcr.io/cloudnative-pg/postgresql:18.3-system-trixie
  evidence: pkg/versions/versions.go, pkg/specs/pgbouncer/deployments.go of github.com/cloudnative-pg/cloudnative-pg
- releases: [v1.28.4, v1.29.2, v1.30.0]
  images:
    Pgbouncer: ghcr.io/cloudnative-pg/pgbouncer:1.25.1
    Postgres: ghcr.io/cloudnative-pg/postgresql:18.4-system-trixie
  evidence: pkg/versions/versions.go, pkg/specs/pgbouncer/deployments.go of github.com/cloudnative-pg/cloudnative-pg
