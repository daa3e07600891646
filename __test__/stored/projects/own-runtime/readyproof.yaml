target: own-runtime
environment: local
revision: "1"
catalog: scenarios
host: host.mjs
mechanisms: [api]
runtime:
  id: ours
  capabilities: { executors: [api], isolatedContexts: false, instructionHooks: true, evidence: [], region: eu }
scenarios:
  - { testId: status, revision: pinned, bindings: [{ id: up, kind: environment, mechanism: api }] }
