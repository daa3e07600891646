// Pages and answers that show a secret where a redactor would miss it: in a picture, or at a cut.
import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ADMIN_TOKEN, anApp, aNeedsProject, BRIEFLY, needing } from '../support/needs.mts';

const MAIL_KEY = 'canary-93b1d0c47ae2';
/** The secret begins ten characters before the cut. */
const acrossCut = (cut) => `${'x '.repeat(cut / 2 - 5)}${ADMIN_TOKEN}`;

test('a page that shows a secret leaves no screenshot, for a need or in a report', async (t) => {
  const pages = {
    plain: '<h1>Hello</h1>',
    text: `<p>${ADMIN_TOKEN}</p>`,
    field: `<input value=${MAIL_KEY}>`,
    cut: `<a href=/>${acrossCut(120)}</a>`,
  };
  const app = await anApp(t, Object.fromEntries(Object.entries(pages).map(([name, html]) => [`/${name}`, html])));
  const [needs, scenarios] = [{}, {}];
  for (const name of Object.keys(pages)) {
    needs[name] = { needs: ['admin'], exists: [{ navigate: `/${name}` }, { expect: 'Not there' }] };
    scenarios[`need-${name}`] = needing(name);
    const hooks = `hooks: { beforeEach: [{ id: open, function: open }] }`;
    scenarios[name] = needing('', { frontmatter: `evidence: [screenshot]\n${hooks}` });
  }
  const files = {
    '.env': `MAIL_KEY=${MAIL_KEY}`,
    'host.mjs': `import { sessionPage } from 'readyproof';
      export const open = ({ session, packet }) => sessionPage(session).goto('${app.url}/' + packet.testId);`,
  };
  const settings = { host: 'host.mjs', browser: { pageTimeoutMs: 1500 } };
  const project = await aNeedsProject(t, app, needs, scenarios, { settings, files });
  const said = await project.verify('--workers=2');
  for (const name of Object.keys(pages)) {
    assert.equal(said[name], 'observed-ready');
    assert.match(said[`need-${name}`], /^blocked.*step 2/);
    assert.equal(existsSync(join(project.root, `.readyproof/results/needs/${name}.png`)), name === 'plain', name);
  }
  await project.cli('report');
  const report = project.read('.readyproof/report.html');
  assert.equal(report.match(/<img /g).length, 1);
  assert.equal(report.match(/Screenshots that are not on this page: 1/g).length, 3);
});

test('no reply or log has half a secret, or one of the project that no need uses', async (t) => {
  const app = await anApp(t, {
    '/long': `<a href=/>${acrossCut(120)}</a><button onclick="alert('${acrossCut(500)}')">Show</button>`,
    '/key': `<p>${MAIL_KEY}</p>`,
    '/oops': (_, response) => (response.writeHead(500), acrossCut(2000)),
  });
  const needs = { child: { needs: ['admin'] }, failing: { ...BRIEFLY, needs: ['admin'], exists: { http: '/oops' } } };
  // The application's own address is no secret.
  const files = { '.env': `MAIL_KEY=${MAIL_KEY}\nAPP_URL=${app.url}` };
  const project = await aNeedsProject(t, app, needs, { a: needing('child'), b: needing('failing') }, { files });
  await project.verify();
  const [log] = readdirSync(join(project.root, '.readyproof/logs'));
  const seen = [project.read(`.readyproof/logs/${log}`)];
  await project.runWith(async ({ brief, tool, refusal }) => {
    assert.equal(brief.baseUrl, app.url);
    await tool('navigate', { url: '/long' });
    seen.push(await tool('snapshot'), await tool('click', { target: 'button "Show"' }));
    assert.match(await refusal('screenshot'), /shows a secret/);
    await tool('navigate', { url: '/key' });
    assert.equal(await tool('read_text'), '[redacted]');
    assert.match(await refusal('screenshot'), /shows a secret/);
  }, '--id=a');
  for (const text of seen) {
    assert.match(text, /x x x/);
    assert.doesNotMatch(text, /canary/);
  }
});
