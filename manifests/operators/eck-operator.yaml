# Written by `make operator-data`. Do not edit it.
- releases: [v2.13.0, v2.14.0, v2.15.0, v2.16.0, v2.16.1, v3.0.0, v3.1.0, v3.2.0, v3.3.0, v3.3.1, v3.3.2, v3.4.0, v3.4.1, v3.5.0]
  images:
    APMServer: docker.elastic.co/apm/apm-server
    Elasticsearch: docker.elastic.co/elasticsearch/elasticsearch
    EnterpriseSearch: docker.elastic.co/enterprise-search/enterprise-search
    Kibana: docker.elastic.co/kibana/kibana
    Logstash: docker.elastic.co/logstash/logstash
  evidence: pkg/controller/common/container/container.go of github.com/elastic/cloud-on-k8s
