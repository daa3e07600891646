// The bridge's tools alone do the work on a real Gitea. Its API then says whether the work was done.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { startGitea } from '../../fixtures/gitea/servers.mts';
import { root } from '../../tooling/dev/shell.mts';
import { agentForFile } from '../support/agent.mts';

const agent = await agentForFile({ files: join(root, 'fixtures/gitea/files') });
const click = (target) => agent.tool('click', { target });
const fill = (target, text) => agent.tool('fill', { target, text });
const gitea = await startGitea();
after(() => gitea.close());

before(async () => {
  const account = { username: 'ann', email: 'ann@example.test', password: 'a long password 1' };
  await gitea.api('POST', '/admin/users', { ...account, must_change_password: false });
  await gitea.api('POST', '/admin/users/ann/repos', { name: 'seed', auto_init: true, issue_labels: 'Default' });
  await agent.tool('navigate', { url: `${gitea.url}/user/login` });
  await fill('textbox "Username or Email Address"', account.username);
  await fill('textbox "Password"', account.password);
  await click('button "Sign In"');
});

async function openIssue(title) {
  const { number } = await gitea.api('POST', '/repos/ann/seed/issues', { title });
  await agent.tool('navigate', { url: `/ann/seed/issues/${number}` });
  return () => gitea.api('GET', `/repos/ann/seed/issues/${number}`);
}

test('attaches a file to an issue', async () => {
  await agent.tool('navigate', { url: '/ann/seed/issues/new' });
  await fill('textbox "Title"', 'Broken build');
  await agent.tool('upload', { target: 'button "Drop files or click here to upload."', file: 'build.log' });
  const [, number] = /Now at \S+\/issues\/(\d+)/.exec(await click('button "Create Issue"'));
  const [attached] = await gitea.api('GET', `/repos/ann/seed/issues/${number}/assets`);
  assert.equal(attached.name, 'build.log');
});

test('downloads a ZIP and looks into it', async () => {
  await agent.tool('navigate', { url: '/ann/seed' });
  await click('button "Code"');
  await click('link "Download ZIP"');
  await agent.tool('expect', { download: 'seed-*.zip', entry: 'README.md', text: '# seed' });
  await assert.rejects(agent.tool('expect', { download: '*.zip', entry: 'LICENSE' }), /no such entry.*README/);
  await assert.rejects(agent.tool('expect', { download: '*.zip', text: 'MIT' }), /does not have/);
});

test('sets a label and an assignee', async () => {
  const issue = await openIssue('Sort me');
  for (const [list, entry] of Object.entries({ Labels: 'bug', Assignees: 'ann' })) {
    await click(`combobox "${list}"`);
    await click(`combobox "${list}" >> text "${entry}"`);
    await click('heading "Sort me"');
  }
  await agent.tool('expect', { text: 'self-assigned this' });
  const { labels, assignee } = await issue();
  assert.deepEqual([labels.map(({ name }) => name), assignee.login], [['bug'], 'ann']);
});

test('replaces a file’s text in the Monaco editor', async () => {
  const text = `# seed\n\n- one (\n  - "two"\n${'\nA line that is out of view.'.repeat(80)}\n`;
  await agent.tool('navigate', { url: '/ann/seed/_edit/main/README.md' });
  await fill('textbox "Editor content"', text);
  await click('button "Commit Changes"');
  await agent.tool('expect', { url: '/ann/seed/src/*' });
  const { content } = await gitea.api('GET', '/repos/ann/seed/contents/README.md');
  assert.equal(atob(content), text);
});

test('drags a card to Done', async () => {
  await agent.tool('navigate', { url: '/ann/seed/projects/new' });
  await fill('textbox "Title"', 'Board');
  await click('text "Select a project template to get started"');
  await click('text "Basic Kanban"');
  await click('button "Create Project"');
  await openIssue('Move me');
  await click('combobox "Projects"');
  await click('text "Board"');
  await agent.tool('expect', { text: 'added this to the Board project' });
  await agent.tool('navigate', { url: '/ann/seed/projects/1' });
  await agent.tool('expect', { target: 'dropzone "Backlog"', text: 'Move me' });
  await agent.tool('drag', { target: 'link "Move me"', to: 'dropzone "Done"' });
  await agent.tool('reload');
  await agent.tool('expect', { target: 'dropzone "Done"', text: 'Move me' });
});
