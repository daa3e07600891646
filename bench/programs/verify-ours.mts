import assert from 'node:assert/strict';
import { chromiumRuntime, inspectTestSupport, type SupportHost, verifyTestSupport } from 'readyproof';
import { functions, hooks, showsCustomer } from './shop-ours.mts';
import { requestOf, SCENARIOS } from './workload.mts';

const request = requestOf({ hooks }, [
  { id: 'account', kind: 'authentication', mechanism: 'pages', hook: { phase: 'beforeEach', id: 'login' } },
]);
const runtime = chromiumRuntime();
const host: SupportHost = { runtime, mechanisms: ['pages'], functions, probe: showsCustomer };

const approval = { reviewId: inspectTestSupport(request, host).reviewId, disposable: true, evidence: 'bench' } as const;
const { review } = await verifyTestSupport(request, host, approval, { workers: Number(process.env.BENCH_WORKERS) });
await runtime.close();
assert.equal(review.ready.length, SCENARIOS);
