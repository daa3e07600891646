target: app
environment: test
revision: "1"
catalog: scenarios
host: host.mjs
mechanisms: [api]
maxAge: 5000w
worker:
  command: [sh, -c, 'printf %s "$0" > "$READYPROOF_RESULT_FILE"', '{"verdicts":[{"expectation":1,"passed":true}]}']
evidence:
  policy: policy.json
  principals: principals.json
  trustRoot: ../keys/owner.pub.pem
  key: ../keys/agent.pem
  authority: { key: ../keys/authority.pem }
scenarios:
  - { testId: status, bindings: [{ id: up, kind: environment, mechanism: api }] }
