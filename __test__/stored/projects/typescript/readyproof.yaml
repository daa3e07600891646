target: typescript
environment: local
revision: "1"
catalog: scenarios
host: src/host.mts
mechanisms: [api]
scenarios:
  - { testId: status, bindings: [{ id: up, kind: environment, mechanism: api }] }
