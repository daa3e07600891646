import { inspectTestSupport, verifyTestSupport } from 'readyproof';
import { apiRequest, apiRuntime } from './workload.mts';

let calls = 0;
const request = apiRequest('probe');
const host = { runtime: apiRuntime, functions: {}, mechanisms: ['api'], probe: async () => ++calls > 0 };
const { reviewId } = inspectTestSupport(request, host);
const { review } = await verifyTestSupport(request, host, { reviewId, disposable: true, evidence: 'bench' });
console.log(JSON.stringify({ calls, ready: review.ready.length }));
