import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { REFUND_RECORDING, shopProjectWithStandIn } from '../support/shop.mts';

const scenario = (frontmatter, ...expectations) =>
  `---\n${frontmatter}\n---\n## Steps\n1. Refund the order.\n## Expectations\n${expectations.map((each) => `- ${each}\n`).join('')}`;
const VAGUE = { 'scenarios/account/vague.md': scenario('id: vague\nneeds: [order]', 'The money comes back.') };

async function refund(tool) {
  await tool('navigate', { url: '/account' });
  await tool('click', { target: 'button "Refund"' });
}

test('a report is refused with what it lacks, and can be mended', async (t) => {
  const project = await shopProjectWithStandIn(t, ['refund-order']);
  const { status, attempts } = await project.run('refund-order', async ({ tool, report }) => {
    await assert.rejects(tool('expect', { text: 'paid', expectation: 1 }), /what was there already/);
    await assert.rejects(report(true, true), /no step has been carried out/);
    await refund(tool);
    await assert.rejects(report(true, true), /no check of expectation 1 has held.*no check of expectation 2/);
    await assert.rejects(tool('expect', { text: 'refunded', expectation: 3 }), /from 1 to 2/);

    await tool('expect', { text: 'Your orders', expectation: 1 });
    await tool('expect', { text: 'refunded', expectation: 2 });
    await tool('expect', { absent: 'not refunded at all', expectation: 1 });
    await assert.rejects(report(true, true), /1 looks for `refunded`.*2 looks for `Total paid: 0.00`/);

    await tool('expect', { text: 'refunded', expectation: 1 });
    await tool('expect', { text: 'Total paid: 0.00', expectation: 2 });
    await report(true, true);
  });
  const check = attempts[0].worker.verdicts[1].checks.at(-1);
  assert.deepEqual([status, check.held, check.screenshot.mediaType], ['passed', true, 'image/jpeg']);
  assert.match(check.seen, /Total paid: 0\.00/);
});

test('a pass in a result file needs checks too, and a failure needs none', async (t) => {
  const project = await shopProjectWithStandIn(t, ['vague'], VAGUE);
  const filing =
    (passed) =>
    async ({ env, tool }) => {
      await refund(tool);
      await tool('snapshot');
      writeFileSync(env.READYPROOF_RESULT_FILE, JSON.stringify({ verdicts: [{ expectation: 1, passed }] }));
    };
  const { status, message } = await project.run('vague', filing(true));
  assert.deepEqual([status, /unchecked.*`verdicts: trusted`/.test(message)], ['blocked', true]);
  assert.equal((await project.run('vague', filing(false))).status, 'failed');
});

test('the control blocks a pass whose checks hold without the steps', async (t) => {
  const project = await shopProjectWithStandIn(t, ['vague'], VAGUE);
  const skipping = (tool) => tool('navigate', { url: '/account' });
  for (const [steps, text] of [
    [refund, 'Your orders'],
    [refund, '42.00'],
    [skipping, 'paid'],
  ]) {
    const { status, message, purposes } = await project.run('vague', async ({ tool, report }) => {
      await steps(tool);
      await tool('expect', { text, expectation: 1 });
      await report(true);
    });
    assert.deepEqual([status, purposes], ['blocked', 'performance confirmation control']);
    assert.match(message, new RegExp(`nothing is proven by \`expect: { text: '?${text}`));
    assert.equal(project.has('scenarios/account/vague.recording.yaml'), false);
  }
});

test('the author’s check has the last word', async (t) => {
  const check = 'http: { by: admin, url: "/payments?customer=${customer.name}", has: { /0/status: refunded } }';
  const file = scenario('id: own\nneeds: [order]', `The money comes back.\n  \`\`\`check\n  ${check}\n  \`\`\``);
  const project = await shopProjectWithStandIn(t, ['own'], { 'scenarios/account/own.md': file });
  async function claimsSuccess({ prompt, tool, report }) {
    assert.doesNotMatch(prompt, /by: admin/);
    await refund(tool);
    await report(true);
  }
  project.shop.store.bug = 'ignores-refunds';
  const { status, message } = await project.run('own', claimsSuccess);
  assert.deepEqual([status, /check of expectation 1 did not hold.*\/0\/status/.test(message)], ['failed', true]);
  project.shop.store.bug = undefined;
  assert.equal((await project.run('own', claimsSuccess)).status, 'passed');
});

test('an author’s check that reads with a POST is not dropped by the control', async (t) => {
  const check = 'http: { by: admin, method: POST, url: /search, status: 404 }';
  const file = scenario('id: own\nneeds: [order]', `The money comes back.\n  \`\`\`check\n  ${check}\n  \`\`\``);
  const project = await shopProjectWithStandIn(t, ['own'], { 'scenarios/account/own.md': file });
  const { status, message } = await project.run('own', ({ tool, report }) => refund(tool).then(() => report(true)));
  assert.deepEqual([status, /nothing is proven by its `check` blocks/.test(message)], ['blocked', true]);
});

test('cleanup through a page still works after the control', async (t) => {
  const project = await shopProjectWithStandIn(t, ['refund-order']);
  const mugs = `  mugs:
    needs: [customer]
    create: { http: { by: admin, method: POST, url: '/payments?customer=\${customer.name}', json: { amount: 100 } } }
    exists: { http: { by: admin, url: '/payments?customer=\${customer.name}', has: { /0/status: paid } } }
    remove: [navigate: /account, click: row "1.00" >> button "Refund"]\n`;
  project.write('readyproof.yaml', `${project.read('readyproof.yaml')}${mugs}`);
  project.edit('scenarios/account/3-refund-order.md', '[order]', '[mugs]');
  project.edit('scenarios/account/3-refund-order.md', /- The order[^]*/, '- It shows "Total paid: 13.50".\n');
  await project.approve();
  await project.cli('verify', '--id', 'refund-order');
  const steps = `[navigate: /order, click: button "Pay", expect: { text: 'Total paid: 13.50', expectation: 1 }]`;
  project.write(REFUND_RECORDING, `steps:\n  1: ${steps}\n`);
  const { status, purposes, problems } = await project.run('refund-order');
  assert.deepEqual([status, purposes, problems], ['passed', 'replay control', []]);
});
