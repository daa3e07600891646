target: plain
environment: local
revision: "1"
catalog: scenarios
host: host.mjs
mechanisms: [api]
maxAge: 5000w
scenarios:
  - { testId: status, bindings: [{ id: up, kind: environment, mechanism: api }] }
  - { testId: mail, bindings: [{ id: inbox, kind: lookup, mechanism: api }] }
  - { testId: sms, bindings: [{ id: code, kind: lookup, mechanism: phone }] }
  - testId: export
    batch: later
    bindings: [{ id: file, kind: action, mechanism: api, customIntegration: { id: drive, consent: QA-1 } }]
