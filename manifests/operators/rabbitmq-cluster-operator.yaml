# Written by `make operator-data`. Do not edit it.
- releases: [v2.12.0, v2.12.1]
  images:
    Rabbitmq: rabbitmq:4.0.5-management
    UserUpdater: rabbitmqoperator/default-user-credential-updater:1.0.2
  evidence: main.go of github.com/rabbitmq/cluster-operator
- releases: [v2.13.0, v2.14.0]
  images:
    Rabbitmq: rabbitmq:4.1.0-management
    UserUpdater: rabbitmqoperator/default-user-credential-updater:1.0.2
  evidence: main.go of github.com/rabbitmq/cluster-operator
- releases: [v2.15.0, v2.16.0]
  images:
    Rabbitmq: rabbitmq:4.1.1-management
    UserUpdater: rabbitmqoperator/default-user-credential-updater:1.0.2
  evidence: main.go of github.com/rabbitmq/cluster-operator
- releases: [v2.16.1, v2.17.0, v2.17.1, v2.17.2, v2.18.0, v2.19.0, v2.19.1, v2.19.2]
  images:
    Rabbitmq: rabbitmq:4.1.3-management
    UserUpdater: rabbitmqoperator/default-user-credential-updater:1.0.2
  evidence: main.go of github.com/rabbitmq/cluster-operator
- releases: [v2.20.0, v2.20.1]
  images:
    Rabbitmq: rabbitmq:4.1.3-management
    UserUpdater: rabbitmqoperator/default-user-credential-updater:1.0.2
  evidence: cmd/main.go of github.com/rabbitmq/cluster-operator
- releases: [v2.21.0, v2.21.1, v2.22.0, v2.22.1, v2.22.2, v2.22.3]
  images:
    Rabbitmq: rabbitmq:4.2.6-management
    UserUpdater: ghcr.io/rabbitmq/default-user-credential-updater:1.0.14
  evidence: cmd/main.go of github.com/rabbitmq/cluster-operator
