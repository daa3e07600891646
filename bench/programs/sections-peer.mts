import { test } from '@playwright/test';
import { declareHooks, declareScenario } from './shop-peer.mts';
import { numbered, SECTION_SIZE, SECTIONS, waitForApplication } from './workload.mts';

declareHooks();
for (const section of numbered('section', SECTIONS)) {
  test.describe(section, () => {
    for (const name of numbered(section, SECTION_SIZE)) declareScenario(name, waitForApplication);
  });
}
