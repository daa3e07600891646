import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { answering, inPages, seeOther } from '../support/meddler.mts';
import { only, READY, shopProject } from '../support/shop.mts';

// Each is the scenario that must fail, and then a bug of the shop's own or one that is planted in front of it.
const BUGS = [
  ['view-orders', 'shows-all-orders'],
  ['view-orders', 'shows-no-orders'],
  ['view-orders', inPages('42.00', '142.00')],
  ['view-orders', inPages('<table>', '<table style="opacity: 0">')],
  ['place-order', 'loses-orders'],
  ['place-order', 'charges-twice'],
  ['place-order', 'charges-for-one'],
  ['place-order', 'sends-no-receipt'],
  ['place-order', 'mails-the-wrong-amount'],
  ['place-order', 'mails-another-customer'],
  ['place-order', answering(/POST \/order/, { status: 200, body: 'Thank you for your order.' })],
  ['refund-order', 'ignores-refunds'],
  ['refund-order', 'counts-refunds-as-paid'],
  ['refund-order', answering(/POST \/refund/, seeOther('/account'))],
  ['refund-order', inPages('refunded<td>', 'refunded<td><button>Refund</button>')],
  ['reject-negative-amount', 'accepts-negative-amounts'],
  ['reject-negative-amount', 'keeps-refused-payments'],
];

const CHANGES = {
  'new classes and ids': inPages(/ (class|id|name)="(status|customer)"/g, ' $1="x9-$2"'),
  'another order': inPages(/(<table>.*<\/table>)\s*(<p>.*<\/a>)/g, '$2$1'),
  'a wrapper element': inPages(/<(table|form)\b[^]*?<\/\1>/g, '<section><div>$&</div></section>'),
  'marked-up words': inPages(/Total paid: ([\d.]+)/g, 'Total&nbsp;<em>paid</em>: <b>$1</b>'),
  'a sticky banner': inPages(
    '<h1>',
    '<div style="position: fixed; top: 0; height: 60px; background: gold">Sale</div><h1>',
  ),
  'a slow reply': { after: () => setTimeout(300) },
  'a page that fills in late': inPages(
    '<h1>',
    '<body hidden><script>setTimeout(() => (document.body.hidden = false), 300)</script><h1>',
  ),
};

test('recordings of the shop catch its bugs, and let harmless changes pass', async (t) => {
  const project = await shopProject(t);
  const { shop, meddler } = project;
  await project.approveAndVerify();
  assert.equal((await project.cli('run', '--workers', '2', ...only(...READY))).code, 0);
  const replay = (...ids) => project.json('run', '--replay-only', '--workers', '4', ...only(...ids));

  for (const [name, change] of Object.entries(CHANGES)) {
    await t.test(name, async () => {
      Object.assign(meddler, { meddling: change, timesMeddled: 0 });
      const { scenarios } = await replay(...READY);
      assert.deepEqual(
        scenarios.map(({ status, message }) => message ?? status),
        READY.map(() => 'passed'),
      );
      assert.ok(meddler.timesMeddled > 0 || name === 'a slow reply');
    });
  }
  for (const [index, [id, bug]] of BUGS.entries()) {
    await t.test(`${id}: ${typeof bug === 'string' ? bug : `planted bug ${index + 1}`}`, async () => {
      [shop.store.bug, meddler.meddling] = typeof bug === 'string' ? [bug, {}] : [undefined, bug];
      const { code, scenarios } = await replay(id);
      assert.deepEqual([code, scenarios[0].status], [1, 'failed'], scenarios[0].message);
      assert.match(scenarios[0].message, /the check of expectation \d did not hold/);
    });
  }
});
