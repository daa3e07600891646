import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { inPages } from '../support/meddler.mts';
import { REFUND_RECORDING, shopProjectWithStandIn } from '../support/shop.mts';

const ID = 'refund-order';
const BY_HAND = `# Kept by the payments team.
steps:
  1:
    - navigate: /account
  2:
    - click: button "Refund"
    - expect: { text: refunded, expectation: 1 }
    - expect: { text: 'Total paid: 0.00', expectation: 2 }
`;

async function checkAndReport({ tool, report }) {
  await tool('expect', { text: 'refunded', expectation: 1 });
  await tool('expect', { text: 'Total paid: 0.00', expectation: 2 });
  await report(true, true);
}

async function withRecording(t, recording = BY_HAND) {
  const project = await shopProjectWithStandIn(t, [ID], { [REFUND_RECORDING]: recording });
  return Object.assign(project, { recording: () => project.read(REFUND_RECORDING) });
}

test('a recording has only the steps that mattered, in words that last, and replays with no worker', async (t) => {
  const project = await shopProjectWithStandIn(t, [ID]);
  const first = await project.run(ID, async (given) => {
    const { tool } = given;
    const { baseUrl, values } = JSON.parse(await tool('brief'));
    await tool('navigate', { url: `${baseUrl}/order`, step: 1 });
    await tool('fill', { target: 'label "Mugs"', text: '2' });
    await tool('navigate', { url: `${baseUrl}/account` });
    await tool('click', { target: 'link "Order mugs"' });
    await tool('back');
    await assert.rejects(tool('click', { target: 'ref=999' }));
    const [, reference] = /"Refund" \[(ref=\d+)]/.exec(await tool('snapshot'));
    await tool('click', { target: reference, step: 2 });
    await tool('expect', { text: values['customer.name'], expectation: 1 });
    await checkAndReport(given);
  });
  assert.deepEqual([first.status, first.purposes], ['passed', 'performance confirmation control']);
  assert.equal(
    /^steps:[^]*/m.exec(project.read(REFUND_RECORDING))[0],
    `steps:
  1: # Open the account page.
    - navigate: '\${baseUrl}/account'
  2: # Choose Refund beside the order.
    - click: button "Refund"
    - expect: { text: '\${customer.name}', expectation: 1 }
    - expect: { text: refunded, expectation: 1 }
    - expect: { text: 'Total paid: 0.00', expectation: 2 }
`,
  );
  const again = await project.run(ID);
  assert.deepEqual([again.status, again.purposes, project.shop.store.customers.size], ['passed', 'replay', 0]);

  project.edit('scenarios/account/3-refund-order.md', 'Choose', 'Press');
  await project.approve();
  await project.cli('verify', '--id', ID);
  const outdated = await project.run(ID, undefined, '--replay-only');
  assert.deepEqual([outdated.status, /scenario has changed/.test(outdated.message)], ['blocked', true]);
});

test('a pass that does not replay is not recorded', async (t) => {
  const project = await shopProjectWithStandIn(t, [ID]);
  const { status, attempts } = await project.run(ID, async (given) => {
    await given.tool('navigate', { url: '/account' });
    const [{ id }] = project.shop.store.payments.values();
    await given.tool('click', { target: 'button "Refund"' });
    await given.tool('navigate', { url: `/account?payment=${id}` });
    project.meddler.meddling = inPages(/^/g, () => (project.shop.store.payments.has(id) ? id : ''));
    await given.tool('reload');
    await given.tool('expect', { text: id, expectation: 1 });
    await checkAndReport(given);
  });
  assert.deepEqual([status, project.has(REFUND_RECORDING)], ['passed', false]);
  assert.match(attempts.at(-1).worker.recording, /not recorded, since it did not replay: expectation 1/);
  const page = readFileSync((await project.json('report')).report, 'utf8');
  assert.match(page, /Attempt 2<\/b> <span[^>]*>done<[^]*?it did not replay: expectation 1.*no control/);
});

test('a pass that changes nothing does not escape the control by not replaying', async (t) => {
  const project = await shopProjectWithStandIn(t, [ID]);
  const { status, message } = await project.run(ID, async (given) => {
    project.meddler.meddling = inPages('<h1>', 'refunded, Total paid: 0.00<h1>');
    await given.tool('navigate', { url: '/account' });
    project.meddler.meddling = {};
    await checkAndReport(given);
  });
  assert.deepEqual([status, /asked for no change/.test(message)], ['blocked', true]);
});

test('one written by hand meets the control once, and again after each edit', async (t) => {
  const project = await withRecording(t);
  assert.equal((await project.run(ID)).purposes, 'replay control');
  assert.equal(project.recording().replace(/^control: .*\n/m, ''), BY_HAND);
  assert.equal((await project.run(ID)).purposes, 'replay');

  project.edit(REFUND_RECORDING, 'text: refunded', 'text: Your orders');
  assert.match((await project.run(ID)).message, /cannot pass as it is: no check of expectation 1 looks for `refunded`/);
});

test('it can use only what the worker could, and is otherwise blocked and not failed', async (t) => {
  const project = await withRecording(t);
  for (const [check, reason] of [
    ['http: { by: admin, url: /features, expectation: 1 }', /no need of this scenario has an API/],
    ['expect: { by: admin, text: refunded, expectation: 1 }', /`by` must be one of/],
    ["expect: { text: '${customer.age}', expectation: 1 }", /has no `\$\{customer.age}`/],
  ]) {
    project.write(REFUND_RECORDING, BY_HAND.replace('expect: { text: refunded, expectation: 1 }', check));
    const { status, message } = await project.run(ID);
    assert.equal(status, 'blocked');
    assert.match(message, reason);
  }
});

test('it cannot send a secret of the worker’s', async (t) => {
  const project = await withRecording(t, BY_HAND.replace('/account', '/account?key=${STAND_IN}'));
  const asked = [];
  project.meddler.meddling = { before: ({ url }) => void asked.push(url) };
  await project.run(ID, undefined, '--replay-only');
  assert.deepEqual(new Set(asked.filter((url) => url.includes('key='))), new Set(['/account?key=${STAND_IN}']));
});

test('a value that a style shows in capitals is recorded as that value', async (t) => {
  const project = await shopProjectWithStandIn(t, [ID]);
  project.meddler.meddling = inPages('<h1>', '<style>#customer { text-transform: uppercase }</style><h1>');
  await project.run(ID, async (given) => {
    await given.tool('navigate', { url: '/account' });
    await given.tool('click', { target: 'button "Refund"' });
    const shown = await given.tool('read_text', { target: '#customer' });
    assert.equal(shown, shown.toUpperCase());
    await given.tool('expect', { text: shown, expectation: 1 });
    await checkAndReport(given);
  });
  assert.match(project.read(REFUND_RECORDING), /text: '\$\{customer.name}'/);
});

test('a failed check is failed, says what was seen, and starts no worker', async (t) => {
  const project = await withRecording(t);
  project.shop.store.bug = 'ignores-refunds';
  const { status, attempts } = await project.run(ID);
  const [failed, later] = attempts[0].worker.verdicts;
  assert.deepEqual([status, failed.passed, later.passed, later.isUnreached], ['failed', false, false, true]);
  assert.match(failed.checks[0].seen, /Total paid: 42\.00/);
});

test('a target that is another control now, or several, is not acted on', async (t) => {
  const project = await withRecording(t);
  const posted = [];
  for (const [change, reason] of [
    [inPages('>Refund<', '>Refund all<'), /to appear/],
    [inPages(/<form.*?<\/form>/g, '$&$&'), /matches 2/],
  ]) {
    project.meddler.meddling = {
      ...change,
      before: ({ route }) => void (route === 'POST /refund' && posted.push(route)),
    };
    const { status, message } = await project.run(ID, undefined, '--replay-only');
    assert.deepEqual([status, posted], ['blocked', []]);
    assert.match(message, reason);
  }
});

test('a target that is gone goes to the worker, who must make the same checks hold', async (t) => {
  const project = await withRecording(t);
  project.meddler.meddling = inPages('>Refund<', '>Money back<');
  const { status, purposes, attempts } = await project.run(ID, async (given) => {
    const { prompt, tool, report } = given;
    assert.match(prompt, /these very checks[^]*Total paid: 0\.00/);
    await tool('navigate', { url: '/account', step: 1 });
    await tool('click', { target: 'button "Money back"', step: 2 });
    await tool('expect', { target: 'table', text: 'refunded', expectation: 1 });
    await tool('expect', { text: 'Total paid: 0.00', expectation: 2 });
    await assert.rejects(report(true, true), /the recording's check has not held again/);
    await checkAndReport(given);
  });
  assert.deepEqual([status, purposes], ['passed', 'replay performance confirmation control']);
  const { change } = attempts.at(-1).worker;
  assert.ok(
    change.includes('- click: button "Refund"') && change.includes('+ click: button "Money back"'),
    `${change}`,
  );
  assert.match(project.read('.readyproof/run.xml'), /failures="0"/);
  assert.equal((await project.run(ID)).purposes, 'replay');
});

test('--record has the worker perform it anew, and a failure leaves the recording', async (t) => {
  const project = await withRecording(t);
  async function fails({ tool, report }) {
    await tool('snapshot');
    await report(false, false);
  }
  assert.deepEqual([(await project.run(ID, fails, '--record')).status, project.recording()], ['failed', BY_HAND]);
  assert.equal((await project.cli('run', '--record', '--replay-only')).code, 2);
});
