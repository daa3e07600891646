import assert from 'node:assert/strict';
import type { HookContext, SupportHost } from 'readyproof';
import { chromiumRuntime, inspectTestSupport, sessionPage, verifyTestSupport } from 'readyproof';
import { createCustomer, LOGIN_URL, PASSWORD, removeCustomer } from './customers.mts';
import { requestOf, SCENARIOS } from './workload.mts';

const hook = (name: string) => ({ id: name, function: name });
const request = requestOf({ hooks: { beforeEach: [hook('create'), hook('login')], afterEach: [hook('remove')] } }, [
  { id: 'account', kind: 'authentication', mechanism: 'pages', hook: { phase: 'beforeEach', id: 'login' } },
]);

const runtime = chromiumRuntime();
const host: SupportHost = {
  runtime,
  mechanisms: ['pages'],
  functions: {
    create: ({ packet }: HookContext) => createCustomer(packet!.testId),
    remove: ({ packet }: HookContext) => removeCustomer(packet!.testId),
    async login({ packet, session }: HookContext) {
      const page = sessionPage(session!);
      await page.goto(LOGIN_URL);
      await page.fill('#name', packet!.testId);
      await page.fill('#password', PASSWORD);
      await page.click('button');
      await page.waitForUrl('/account');
    },
  },
  probe: async ({ session, testId }) => (await sessionPage(session!).text('#customer')) === testId,
};

const approval = { reviewId: inspectTestSupport(request, host).reviewId, disposable: true, evidence: 'bench' } as const;
const { review } = await verifyTestSupport(request, host, approval, { workers: Number(process.env.BENCH_WORKERS) });
await runtime.close();
assert.equal(review.ready.length, SCENARIOS);
