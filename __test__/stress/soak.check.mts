// Outside CI, for its length: `npm run check:stress`. Linux only, since it reads /proc.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { chromiumRuntime, executeCatalog, sessionPage } from 'readyproof';
import { folder } from '../support/files.mts';
import { browserOf, eventually, livingProcesses } from '../support/processes.mts';
import { aTest, hooks } from '../support/scripted.mts';
import { site } from '../support/site.mts';

const [ROUNDS, ATTEMPTS_EACH] = [10, 100];
const groupOf = ({ group }) => livingProcesses().filter((each) => each.group === group);
const mebibytes = (pid) => Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1]) / 1024;

test('1,000 browser attempts keep memory flat, and leave nothing behind', async (t) => {
  process.env.TMPDIR = folder(t);
  const { url } = await site(t);
  const runtime = chromiumRuntime({ execute: async () => ({ status: 'passed' }) });
  t.after(() => runtime.close());
  const catalog = {
    hooks: { beforeEach: hooks('visit') },
    tests: Array.from({ length: ATTEMPTS_EACH }, (_, index) => aTest(`t${index}`)),
  };
  const functions = { visit: ({ session }) => sessionPage(session).goto(url) };
  const samples = [];
  for (let round = 0; round < ROUNDS; round++) {
    assert.ok((await executeCatalog(catalog, runtime, { functions })).ok);
    await eventually(t, () => !groupOf(browserOf(process.pid)).some(({ args }) => args.includes('--type=renderer')));
    // Debian starts the browser through a script, so the whole group is counted.
    const chromium = Math.round(groupOf(browserOf(process.pid)).reduce((sum, { pid }) => sum + mebibytes(pid), 0));
    const node = Math.round(mebibytes(process.pid));
    samples.push({ node, chromium, descriptors: readdirSync('/proc/self/fd').length });
  }
  t.diagnostic(JSON.stringify(samples));
  const [warm, last] = [samples[1], samples.at(-1)];
  for (const measure of Object.keys(last)) assert.ok(last[measure] <= warm[measure] * 1.25, measure);

  const browser = browserOf(process.pid);
  await runtime.close();
  assert.deepEqual(groupOf(browser), []);
  assert.deepEqual(readdirSync(process.env.TMPDIR), []);
});
