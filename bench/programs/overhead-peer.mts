import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { numbered, PROBES, SCENARIOS } from './workload.mts';

let calls = 0;
const probe = async (): Promise<boolean> => ++calls > 0;
for (const scenario of numbered('scenario', SCENARIOS)) {
  describe(scenario, () => {
    for (const name of numbered('probe', PROBES)) it(name, async () => assert.equal(await probe(), true));
  });
}
