import { expect, test } from '@playwright/test';
import { createCustomer, LOGIN_URL, PASSWORD, removeCustomer } from './customers.mts';
import { numbered, SCENARIOS } from './workload.mts';

test.beforeEach(() => createCustomer(test.info().title));
test.afterEach(() => removeCustomer(test.info().title));

for (const name of numbered('scenario', SCENARIOS)) {
  test(name, async ({ page }) => {
    await page.goto(LOGIN_URL);
    await page.fill('#name', name);
    await page.fill('#password', PASSWORD);
    await page.click('button');
    await page.waitForURL('**/account');
    expect(await page.innerText('#customer')).toBe(name);
  });
}
