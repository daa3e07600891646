// The Gitea scenarios, with the steps of their recordings, for Playwright Test.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, type Locator, type Page } from '@playwright/test';
import { asAdmin, BASE_URL, type Repo, signedInTest, signIn, test } from './gitea-data.mts';

const run = promisify(execFile);
const link = (page: Page, name: string): Locator => page.getByRole('link', { name, exact: true });
const button = (page: Page, name: string): Locator => page.getByRole('button', { name, exact: true });
const textbox = (page: Page, name: string): Locator => page.getByRole('textbox', { name });

async function startIssue(page: Page, repo: Repo, title: string): Promise<void> {
  await page.goto(repo.url);
  await link(page, 'Issues').last().click();
  await link(page, 'New Issue').click();
  await textbox(page, 'Title').fill(title);
}

async function choose(page: Page, list: string, entry: string): Promise<void> {
  const combobox = page.getByRole('combobox').filter({ hasText: list }).first();
  await combobox.click();
  await combobox.getByRole('link', { name: entry }).click();
}

signedInTest('attach-file', async ({ page, repo }) => {
  await startIssue(page, repo, 'Failed run');
  const [chooser, uploaded] = [page.waitForEvent('filechooser'), page.waitForResponse('**/attachments')];
  await button(page, 'Drop files or click here to upload.').click();
  await (await chooser).setFiles(join(process.env.BENCH_FILES!, 'build.log'));
  await uploaded;
  await button(page, 'Create Issue').click();
  await expect(page.getByRole('article').getByRole('link', { name: 'build.log' })).toBeVisible();
});

signedInTest('close-issue', async ({ page, browser, repo, newAccount }) => {
  const [maintainer, other] = [await newAccount(), await browser.newPage()];
  await asAdmin('PUT', `/repos/${repo.path}/collaborators/${maintainer.name}`, { permission: 'write' });
  await signIn(other, maintainer);
  await startIssue(page, repo, 'Broken build');
  await button(page, 'Create Issue').click();
  await page.waitForURL('**/issues/1');
  await other.goto(repo.url);
  await link(other, 'Issues 1').click();
  await link(other, 'Broken build').click();
  const closed = other.waitForResponse('**/comments');
  await button(other, 'Close Issue').click();
  await closed;
  await page.reload();
  await expect(page.locator('body')).toContainText(`${maintainer.name} closed this issue`);
  await other.close();
});

signedInTest('create-repository', async ({ page }) => {
  await page.getByRole('menu', { name: 'Create…' }).click();
  await page.getByRole('menuitem', { name: 'New Repository' }).click();
  await textbox(page, 'Repository Name').fill('toolbox');
  await page.locator('.dropdown', { hasText: 'Select a license file.' }).click();
  await page.getByRole('option', { name: 'MIT', exact: true }).click();
  await page.getByRole('checkbox', { name: 'Initialize Repository' }).check();
  await button(page, 'Create Repository').click();
  await expect(link(page, 'LICENSE')).toBeVisible();
  await link(page, 'LICENSE').click();
  await expect(page.locator('body')).toContainText('MIT License');
});

signedInTest('download-zip', async ({ page, repo }) => {
  await page.goto(repo.url);
  await button(page, 'Code').click();
  const download = page.waitForEvent('download');
  await link(page, 'Download ZIP').click();
  const { stdout } = await run('unzip', ['-p', await (await download).path(), 'seed/README.md']);
  expect(stdout).toContain('seed');
});

signedInTest('drag-card', async ({ page, repo, issueUrl }) => {
  await page.goto(`${repo.url}/projects/new`);
  await textbox(page, 'Title').fill('Sprint');
  await page.getByText('Select a project template to get started').click();
  await page.getByText('Basic Kanban').click();
  await button(page, 'Create Project').click();
  const board = await link(page, 'Sprint').getAttribute('href');
  await page.goto(issueUrl);
  await choose(page, 'Projects', 'Sprint');
  await expect(page.locator('body')).toContainText('added this to the Sprint project');

  await page.goto(`${BASE_URL}${board}`);
  const [done, moved] = [page.locator('.project-column', { hasText: 'Done' }), page.waitForResponse('**/move')];
  await page.locator('.issue-card').dragTo(done.locator('.cards'), { steps: 5 });
  await moved;
  await page.reload();
  await expect(done).toContainText('Slow start');
});

signedInTest('edit-issue-and-readme', async ({ page, account, repo, issueUrl }) => {
  await page.goto(issueUrl);
  for (const [list, entry, event] of [
    ['Labels', 'bug Something is not working', 'added the'],
    ['Assignees', account.name, 'self-assigned'],
  ] as const) {
    await choose(page, list, entry);
    await page.getByRole('heading', { name: 'Slow start #1' }).click();
    await expect(page.locator('body')).toContainText(event);
  }
  await page.goto(repo.url);
  await link(page, 'Edit File').click();
  await page.locator('.monaco-editor').first().click();
  await page.keyboard.press('Control+a');
  await page.keyboard.insertText('Starts in one second');
  await button(page, 'Commit Changes').click();
  await page.waitForURL('**/src/**');
  await expect(page.locator('body')).toContainText('Starts in one second');
  await page.goto(issueUrl);
  await expect(page.locator('body')).toContainText('added the bug label');
  await expect(page.locator('body')).toContainText('self-assigned');
  await page.goto(repo.url);
  await expect(page.locator('body')).toContainText('Starts in one second');
});

test('open-issue-by-api', async ({ request, account, repo }) => {
  const issues = `${BASE_URL}/api/v1/repos/${repo.path}/issues`;
  const headers = { authorization: `Basic ${btoa(`${account.name}:${account.password}`)}` };
  await expect(await request.post(issues, { headers, data: { title: 'From a script' } })).toBeOK();
  const issue = await (await request.get(`${issues}/1`, { headers })).json();
  expect(issue).toMatchObject({ number: 1, title: 'From a script' });
});

test('push-commit', async ({ page, account, repo }) => {
  const cwd = test.info().outputDir;
  mkdirSync(cwd, { recursive: true });
  const git = (...args: string[]) =>
    run('git', ['-c', 'user.name=QA', '-c', 'user.email=qa@example.test', ...args], { cwd });
  await git('clone', repo.url.replace('//', `//${account.name}:${account.password}@`));
  await git('-C', 'seed', 'commit', '--allow-empty', '-m', 'Tidy up');
  await git('-C', 'seed', 'push');
  await page.goto(repo.url);
  await expect(page.locator('body')).toContainText('Tidy up');
});

test('reset-password', async ({ page, request, account }) => {
  const mail = async (path: string) => (await request.get(`${process.env.MAIL_URL}/api/v1${path}`)).json();
  await page.goto(BASE_URL);
  await link(page, 'Sign In').click();
  await link(page, 'Forgot password?').click();
  await textbox(page, 'Email Address').fill(account.email);
  await button(page, 'Send Account Recovery Email').click();
  let id: string | undefined;
  const findMail = async () => (id = (await mail(`/search?query=to:${account.email}`)).messages[0]?.ID);
  await expect.poll(findMail, { intervals: [50] }).toBeTruthy();
  await page.goto(/http[^\s"]+recover_account\?code=\w+/.exec((await mail(`/message/${id}`)).HTML)![0]);
  await textbox(page, 'New Password').fill(randomUUID());
  await button(page, 'Recover Account').click();
  await page.getByRole('menu', { name: 'Profile and Settings…' }).click();
  await page.getByRole('menuitem', { name: 'Settings' }).click();
  await expect(page).toHaveURL(/\/user\/settings$/);
  await expect(page.locator('body')).toContainText(account.email);
});
