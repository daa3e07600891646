// What the commands leave behind and print: who can read it, and what it must and must not say.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { aProject, aScenario, projectFile, scenarioFile } from '../support/cli.mts';
import { aChain, policyFile } from '../support/evidence.mts';
import { SECRET } from '../support/scripted.mts';
import { site } from '../support/site.mts';

/** A worker that finds the second expectation unmet, and whose summary is this expression. */
const failing = (summary, env) => ({
  command: [
    process.execPath,
    '-e',
    `const verdicts = [{ expectation: 1, passed: true }, { expectation: 2, passed: false }];
    fs.writeFileSync(process.env.READYPROOF_RESULT_FILE, JSON.stringify({ verdicts, summary: ${summary} }))`,
  ],
  env,
});

test('all that can hold application data is private, whatever the umask', async (t) => {
  const umask = process.umask(0);
  t.after(() => process.umask(umask));
  const project = await aChain(t, { store: 'made/store' }, JSON.parse(projectFile({ worker: failing('""') })));
  mkdirSync(join(project.root, 'scenarios'));
  project.write('scenarios/a.md', scenarioFile('evidence: [screenshot]\ndestinations: [made/results]'));
  project.write('host.mjs', 'export const probe = () => true;');
  project.write('policy.json', policyFile(1, 'run-scenario'));
  chmodSync(join(project.root, '.readyproof'), 0o755);

  await project.approveAndVerify();
  const { record } = await project.json('run', '--junit', 'made/run.xml');
  await project.cli('report', '--output', 'made/report.html');
  await project.cli('evidence', 'report');
  await project.cli('evidence', 'export', record.record_id, '--output', 'made/export.jsonl');
  const paths = ['.readyproof', 'made'].flatMap((top) => [
    top,
    ...readdirSync(join(project.root, top), { recursive: true }).map((name) => join(top, name)),
  ]);
  for (const kind of [/\.png$/, /result\.json/, /report\.json/, /ledger\.db/, /journal\.db/, /evidence\.html/]) {
    assert.ok(
      paths.some((path) => kind.test(path)),
      kind.source,
    );
  }
  assert.deepEqual(
    paths.filter(
      (path) => !path.startsWith('.readyproof/scratchpad') && statSync(join(project.root, path)).mode & 0o077,
    ),
    ['.readyproof/.gitignore'],
  );
});

test('a secret is hidden in every output, however it is encoded and wherever it came from', async (t) => {
  const [inUrl, inFile, ofHost] = ['in-a-url-5ecret', 'in-a-file-5ecret', 'of-the-host-5ecret'];
  const app = await site(t, { '/': `<img src="http://${SECRET}.localhost:4444/">` });
  const said = [
    btoa(SECRET),
    `Basic ${btoa(`ada:${SECRET}`)}`,
    inUrl,
    btoa(inFile),
    Buffer.from(ofHost).toString('hex'),
  ];
  const project = aProject(
    t,
    {
      browser: { origins: [app.url] },
      worker: failing("fs.readFileSync('said', 'utf8')", ['GIVEN']),
      scenarios: [aScenario('a'), aScenario('page')],
    },
    {
      said: `${said.join(' ')} at Checkout on localhost`,
      '.env': `MERCHANT=${inFile}\nAPP_NAME=Checkout\nDB_HOST=localhost`,
      'scenarios/_index.md': '---\ndestinations: [out]\n---',
      'scenarios/page.md': scenarioFile('hooks: { beforeEach: [{ id: open, function: open }] }'),
      'host.mjs': `import { sessionPage } from 'readyproof';
        console.log('Using', btoa(process.env.GIVEN)); console.error(process.env.DATABASE_URL);
        export const open = ({ session }) => sessionPage(session).goto('${app.url}');
        export const probe = () => true;`,
    },
  );
  project.env = { GIVEN: SECRET, DATABASE_URL: `postgres://ada:${inUrl}@db/shop`, ADMIN_PASSWORD: ofHost };
  await project.approveAndVerify();
  const { stdout, stderr } = await project.cli('run', '--json');
  const { runId, scenarios } = JSON.parse(stdout);
  assert.equal(
    scenarios[0].attempts[0].worker.summary,
    '[redacted] Basic [redacted] [redacted] [redacted] [redacted] at Checkout on localhost',
  );
  assert.deepEqual(scenarios[1].attempts[0].refusedOrigins, ['http://[redacted].localhost:4444']);
  assert.match(stderr, /Using \[redacted]\npostgres:\/\/ada:\[redacted]@db\/shop\n/);

  await project.cli('report');
  const files = ['.readyproof/report.html', '.readyproof/run.xml', `out/${runId}/report.json`].map(project.read);
  for (const output of [stdout, stderr, ...files]) {
    assert.deepEqual(
      [SECRET, ...said].filter((secret) => output.includes(secret)),
      [],
    );
  }
});

test('a JUnit failure’s body says which expectation was unmet, and an error’s has every reason', async (t) => {
  const project = aProject(
    t,
    { worker: failing('"The list was empty."'), scenarios: [aScenario('a'), aScenario('b')] },
    {
      'scenarios/b.md': scenarioFile('executor: api\nhooks: { afterEach: [{ id: tidy, function: tidy }] }'),
      'host.mjs': `export const probe = ({ testId }) => testId === 'a'; export function tidy() { throw new Error(); }`,
    },
  );
  const script = 'import sys, xml.etree.ElementTree as tree; print(tree.parse(sys.argv[1]).find(sys.argv[2]).text)';
  const bodyOf = ({ junit }, tag) => execFileSync('python3', ['-c', script, junit, `.//${tag}`], { encoding: 'utf8' });
  assert.match(
    bodyOf(await project.approveAndVerify(), 'error'),
    /probe of binding `b`.*\nafterEach hook `tidy` threw/,
  );
  const body = bodyOf(await project.json('run'), 'failure');
  assert.match(body, /^failed: .*\nexpectation 2 was not met: Two\.\nworker-reported: The list was empty\./);
  assert.doesNotMatch(body, /One\./);
});
