import assert from 'node:assert/strict';
import { chromiumRuntime, executeCatalog } from 'readyproof';
import { functions, hooks, showsCustomer } from './shop-ours.mts';
import { numbered, SECTION_SIZE, SECTIONS, waitForApplication } from './workload.mts';

const sections = numbered('section', SECTIONS).map((id) => ({ id }));
const parts = { revision: '1', steps: ['Open the account page.'], expectations: ['It names the customer.'] };
const tests = sections.flatMap(({ id: section }) =>
  numbered(section, SECTION_SIZE).map((id) => ({ id, section, ...parts })),
);

const runtime = chromiumRuntime({
  async execute(packet) {
    await waitForApplication();
    return { status: (await showsCustomer(packet)) ? 'passed' : 'failed' };
  },
});
const workers = Number(process.env.BENCH_WORKERS);
const report = await executeCatalog({ hooks, sections, tests }, runtime, { functions, workers });
await runtime.close();
assert(report.ok);
