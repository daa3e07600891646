// The example shop behind a meddler, and a copy of its project.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { startShop } from '../../fixtures/shop/server.mts';
import { connectTools } from '../../tooling/dev/agent.mts';
import { fixtureProject } from './cli.mts';
import { startMeddler } from './meddler.mts';
import { site } from './site.mts';

export const REFUND_RECORDING = 'scenarios/account/3-refund-order.recording.yaml';
export const READY = ['view-orders', 'place-order', 'refund-order', 'reject-negative-amount'];
export const only = (...ids) => ids.flatMap((id) => ['--id', id]);

const STAND_IN = `let prompt = '';
for await (const chunk of process.stdin) prompt += chunk;
await fetch(process.env.STAND_IN, { method: 'POST', body: JSON.stringify({ prompt, env: process.env }) });`;

/** A check that does not hold is given up after a few seconds. */
export async function shopProject(t) {
  const [shop, meddler] = [await startShop(), await startMeddler()];
  meddler.target = shop.url;
  t.after(() => (meddler.close(), shop.close()));
  const project = fixtureProject(t, 'shop');
  project.env = { SHOP_URL: meddler.url, SHOP_TOKEN: shop.token };
  project.edit('readyproof.yaml', 'needs:', 'browser: { pageTimeoutMs: 4000 }\nneeds:');
  return Object.assign(project, { shop, meddler, has: (name) => existsSync(join(project.root, name)) });
}

/** Its worker is the test itself. `files` are written before it is approved, and `ids` are verified. */
export async function shopProjectWithStandIn(t, ids, files = {}) {
  const project = await shopProject(t);
  let [work, problem] = [undefined, undefined];
  const standIn = await site(t, { '/': (_, __, body) => perform(JSON.parse(body)).catch((e) => void (problem = e)) });
  async function perform({ prompt, env }) {
    const { client, tool } = await connectTools(env);
    const report = (...passes) =>
      tool('report', { verdicts: passes.map((passed, index) => ({ expectation: index + 1, passed })) });
    await work({ prompt, env, tool, report }).finally(() => client.close());
  }
  project.write('worker.mjs', STAND_IN);
  project.edit('readyproof.yaml', 'worker.mjs] }', 'worker.mjs], input: prompt, env: [STAND_IN] }');
  project.env.STAND_IN = standIn.url;
  for (const [name, content] of Object.entries(files)) project.write(name, content);
  await project.approve();
  assert.deepEqual((await project.json('verify', ...only(...ids))).ready, ids);

  /** The scenario's result. With no `given` worker, none may be started. */
  async function run(id, given, ...flags) {
    work = given;
    const before = standIn.hits.length;
    const { scenarios, error } = await project.json('run', '--id', id, ...flags);
    assert.ifError(problem ?? error);
    assert.equal(standIn.hits.length - before, given ? 1 : 0, JSON.stringify(scenarios));
    return { ...scenarios[0], purposes: scenarios[0].attempts.map(({ worker }) => worker?.purpose).join(' ') };
  }
  return Object.assign(project, { run });
}
