// `npm run check:ledger-faults`. Give a seed to repeat a plan of faults.
import { test } from 'node:test';
import { surviveFaults } from '../support/ledger-faults.mts';

const seed = Number(process.argv[2] ?? Date.now() % 1_000_000);

test(`200 faults with the seed ${seed} give no second execution, and lose no record`, async (t) => {
  t.diagnostic(JSON.stringify(await surviveFaults(t, { faults: 200, seed })));
});
