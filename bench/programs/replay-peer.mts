// The shop's refund scenario, with the steps of its recording, for Playwright Test.
import { expect, test } from '@playwright/test';
import { createOrder, LOGIN_URL, PASSWORD } from './customers.mts';
import { declareHooks } from './shop-peer.mts';
import { numbered, REPLAYS } from './workload.mts';

declareHooks();
for (const name of numbered('scenario', REPLAYS)) {
  test(name, async ({ page }) => {
    await createOrder(name);
    await page.goto(LOGIN_URL);
    await page.getByRole('textbox', { name: 'Name' }).fill(name);
    await page.getByRole('textbox', { name: 'Password' }).fill(PASSWORD);
    await page.getByRole('button', { name: 'Log in' }).click();
    await page.waitForURL('**/account');

    await page.goto(`${process.env.SHOP_URL}/account`);
    await page.getByRole('button', { name: 'Refund' }).click();
    await expect(page.getByRole('row', { name: '42.00' })).toContainText('refunded');
    await expect(page.getByRole('row', { name: '42.00' })).not.toContainText('Refund');
    await expect(page.getByText('Total paid: 0.00')).toBeVisible();
  });
}
