// The same scenario on the shop, for Playwright Test.
import { expect, test } from '@playwright/test';
import { createCustomer, LOGIN_URL, PASSWORD, removeCustomer } from './customers.mts';

export function declareHooks(): void {
  test.beforeEach(() => createCustomer(test.info().title));
  test.afterEach(() => removeCustomer(test.info().title));
}

export function declareScenario(name: string, afterLogin?: () => Promise<void>): void {
  test(name, async ({ page }) => {
    await page.goto(LOGIN_URL);
    await page.fill('#name', name);
    await page.fill('#password', PASSWORD);
    await page.click('button');
    await page.waitForURL('**/account');
    await afterLogin?.();
    expect(await page.innerText('#customer')).toBe(name);
  });
}
