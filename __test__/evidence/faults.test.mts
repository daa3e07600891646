import { test } from 'node:test';
import { surviveFaults } from '../support/ledger-faults.mts';

test('kills, cut connections and server crashes give no second execution, and lose no record', async (t) => {
  await surviveFaults(t, { faults: 9, seed: 14 });
});
