// What the Gitea project's needs make, as fixtures of Playwright Test.
import { randomUUID } from 'node:crypto';
import { test as base, type Page } from '@playwright/test';

export const BASE_URL: string = process.env.BASE_URL!;

export interface Account {
  name: string;
  email: string;
  password: string;
}

export interface Repo {
  path: string;
  url: string;
}

interface Fixtures {
  newAccount: () => Promise<Account>;
  account: Account;
  repo: Repo;
  issueUrl: string;
}

export async function asAdmin<T>(method: string, path: string, body?: object): Promise<T> {
  const headers = { authorization: `token ${process.env.ADMIN_TOKEN}`, 'content-type': 'application/json' };
  const response = await fetch(`${BASE_URL}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}`);
  return JSON.parse((await response.text()) || 'null');
}

export async function signIn(page: Page, { name, password }: Account): Promise<void> {
  await page.goto(`${BASE_URL}/user/login`);
  await page.getByRole('textbox', { name: 'Username or Email Address' }).fill(name);
  await page.getByRole('textbox', { name: 'Password' }).fill(password);
  await page.getByRole('button', { name: 'Sign In', exact: true }).click();
  await page.waitForURL(`${BASE_URL}/`);
}

export const test = base.extend<Fixtures>({
  // Playwright reads a fixture's dependencies from this pattern.
  // oxlint-disable-next-line no-empty-pattern
  async newAccount({}, use) {
    const names: string[] = [];
    await use(async () => {
      const name = `qa-${randomUUID().slice(0, 8)}`;
      const [email, password] = [`${name}@example.test`, randomUUID()];
      await asAdmin('POST', '/admin/users', { username: name, email, password, must_change_password: false });
      names.push(name);
      return { name, email, password };
    });
    for (const name of names) await asAdmin('DELETE', `/admin/users/${name}?purge=true`);
  },
  account: async ({ newAccount }, use) => use(await newAccount()),
  async repo({ account }, use) {
    const settings = { name: 'seed', auto_init: true, issue_labels: 'Default' };
    await asAdmin('POST', `/admin/users/${account.name}/repos`, settings);
    await use({ path: `${account.name}/seed`, url: `${BASE_URL}/${account.name}/seed` });
  },
  async issueUrl({ repo }, use) {
    await asAdmin('POST', `/repos/${repo.path}/issues`, { title: 'Slow start' });
    await use(`${repo.url}/issues/1`);
  },
});

/** Its `page` is signed in as the `account`. */
export const signedInTest = test.extend({
  async page({ page, account }, use) {
    await signIn(page, account);
    await use(page);
  },
});
