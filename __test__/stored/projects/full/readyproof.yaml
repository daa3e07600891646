target: full
environment: staging
revision: "2.10"
catalog: scenarios
host: host.mjs
mechanisms: [pages, api, shell]
identityEnv: [STORED_URL, STORED_UNSET]
browser:
  origins: ["${STORED_URL}", "https://*.example.com"]
  pageTimeoutMs: 9000
worker:
  command: [node, worker.mjs]
  input: prompt
  env: [STORED_URL, STORED_TOKEN]
  cwd: .
  timeoutMs: 120000
scenarios:
  - testId: orders/refund
    bindings:
      - id: account
        kind: authentication
        mechanism: pages
        hook: { phase: beforeEach, id: login }
        probe: { signedIn: { url: "${STORED_URL}/account", selector: header, as: ada } }
      - id: order
        kind: fixture
        mechanism: api
        probe:
          http:
            method: POST
            url: ${STORED_URL}/search
            headers: { authorization: "Bearer ${STORED_TOKEN}" }
            json: { customer: "${READYPROOF_ATTEMPT_ID}" }
            contains: paid
          timeoutMs: 800
      - id: gone
        kind: cleanup
        mechanism: shell
        hook: { phase: afterEach, id: remove }
        probe: { command: { run: [./find-order, "${READYPROOF_ATTEMPT_ID}"], exitCode: 1, once: true } }
