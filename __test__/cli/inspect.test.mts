import assert from 'node:assert/strict';
import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { openProject } from 'readyproof';
import { aProject, aScenario, projectFile, projectIn, scenarioFile } from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { reasonCodes, statuses } from '../support/scripted.mts';

const standing = ({ root }, batch) => openProject(root).inspect({ batch }).batches[0];
const approve = (project) =>
  openProject(project.root).approve({ reviewId: standing(project).review.reviewId, disposable: true, evidence: 'e' });

test('no command but an approved `verify` or `run` imports the host', async (t) => {
  const host = `import { writeFileSync } from 'node:fs'; writeFileSync('imported', ''); export const probe = () => true;`;
  const project = aProject(t, { worker: { command: ['true'] } }, { 'host.mjs': host });
  const results = await Promise.all(
    ['inspect', 'doctor', 'report', 'verify', 'run'].map((command) => project.cli(command)),
  );
  assert.deepEqual(
    results.map(({ code }) => code),
    [3, 0, 0, 2, 2],
  );
  await project.approve();
  assert.equal((await project.cli('run')).code, 3);
  assert.equal(existsSync(join(project.root, 'imported')), false);
  assert.equal((await project.cli('verify')).code, 0);
  assert.equal(existsSync(join(project.root, 'imported')), true);
});

test('a host that exports constants has one review ID in every command', async (t) => {
  const host = `export const limit = 3, computed = Math.max(1, 2); export const probe = () => true; export default {};`;
  const project = aProject(t, { worker: { command: ['true'] } }, { 'host.mjs': host });
  const inspected = await project.json('inspect');
  assert.deepEqual(Object.keys(inspected), ['reviewId', 'scenarios', 'ready', 'code']);
  const verified = await project.approveAndVerify();
  assert.deepEqual(
    [verified.reviewId, verified.ready, (await project.json('run')).scenarios[0].reviewId],
    [inspected.reviewId, ['a'], inspected.reviewId],
  );

  project.write('scenarios/a.md', scenarioFile('executor: api\nhooks: { beforeEach: [{ id: h, function: limit }] }'));
  assert.deepEqual(statuses(standing(project).review), ['missing']);
  project.edit('scenarios/a.md', 'limit', 'computed');
  assert.deepEqual(reasonCodes(await project.approveAndVerify()), ['HOOK_FAILED']);
});

describe('an approval goes stale, and says why', () => {
  const files = {
    'host.mjs': `import './lib/one.mjs'; export { probe } from './probe.mjs'; export const later = () => import('./later.mjs');`,
    'probe.mjs': 'export const probe = () => true;',
    'later.mjs': `import { createRequire as make } from 'node:module';
      export const logIn = () => load('./login.cjs');
      const load = make(import.meta.url);`,
    'login.cjs': '',
    'lib/one.mjs': `import './two.cjs'; import data from './data.json' with { type: 'json' }; import '../host.mjs';`,
    'lib/two.cjs': `module.exports = require('./three');`,
    'lib/three.js': '',
    'lib/data.json': '{}',
  };
  const settings = {
    identityEnv: ['RP_BASE_URL'],
    worker: { command: ['old-worker'] },
    browser: { pageTimeoutMs: 111 },
    scenarios: [aScenario('a', {}, { probe: { command: { run: ['old-probe'] } } })],
  };
  const CHANGES = [
    ...Object.keys(files).map((name) => [`host: ${name}`, (project) => project.write(name, `${files[name]} `)]),
    ['a: steps', (project) => project.edit('scenarios/a.md', 'Go.', 'Stay.')],
    ['a: retries', (project) => project.write('scenarios/_index.md', '---\nretries: 1\n---')],
    ['a: probes', (project) => project.edit('readyproof.yaml', 'old-probe', 'new')],
    ['project file: worker', (project) => project.edit('readyproof.yaml', 'old-worker', 'new')],
    ['project file: browser', (project) => project.edit('readyproof.yaml', '111', '222')],
    ['identityEnv: RP_BASE_URL', () => (process.env.RP_BASE_URL = 'http://127.0.0.1:2')],
  ];
  for (const [change, make] of CHANGES) {
    test(change, (t) => {
      const project = aProject(t, settings, files);
      approve(project);
      make(project);
      const { approval, changes } = standing(project);
      assert.deepEqual([approval, changes], [null, [change]]);
    });
  }

  test('but not for a title, a tag, `maxAge`, another file, or another folder', (t) => {
    const project = aProject(t, settings, files);
    const { reviewId } = approve(project).review;
    const elsewhere = aProject(
      t,
      { ...settings, maxAge: '1h' },
      { ...files, 'unused.mjs': '', 'scenarios/a.md': scenarioFile('executor: api\ntitle: New\ntags: [x]') },
    );
    assert.equal(standing(elsewhere).review.reviewId, reviewId);
  });
});

test('a project file as people save it reads like a clean one', (t) => {
  const clean = `target: app\nenvironment: test\nrevision: "1.10"\ncatalog: scenarios\nhost: host.mjs\nmechanisms: ["7"]\nscenarios:\n  - testId: a\n    bindings:\n      - { id: "007", kind: action, mechanism: "7" }\n`;
  const reviewOf = (content) => standing(aProject(t, {}, { 'readyproof.yaml': content })).review;
  assert.deepEqual(statuses(reviewOf(clean)), ['pending']);
  for (const saved of [
    `\uFEFF${clean}`,
    clean.replaceAll('\n', '\r\n'),
    clean.replaceAll('"', ''),
    `---\n# Ours\n${clean}\n\n`,
  ]) {
    assert.deepEqual(reviewOf(saved), reviewOf(clean));
  }
});

describe('a faulty project names its file and line', () => {
  const probing = (probe) => ({ 'readyproof.yaml': projectFile({ scenarios: [aScenario('a', {}, { probe })] }) });
  const FAULTS = [
    [/host\.mjs:2: `export \*`/, { 'host.mjs': `\nexport * from 'node:fs';` }],
    [/host\.mjs:3: .*ES module/, { 'host.mjs': '\n\nmodule.exports = { probe() {} };' }],
    [/host\.mjs:1: .*ES module/, { 'host.mjs': 'exports.probe = () => true;' }],
    [/host\.cjs:1: .*ES module/, { 'host.cjs': '', 'readyproof.yaml': projectFile({ host: 'host.cjs' }) }],
    [/host\.mjs:2: /, { 'host.mjs': '\nexport function (' }],
    [/host\.mjs:1: `\.\/gone\.mjs` is not there/, { 'host.mjs': `import './gone.mjs';` }],
    [/host\.mjs:1: .*computed/, { 'host.mjs': 'await import(process.env.HELPER);' }],
    [/readyproof\.yaml:1: the file is empty/, { 'readyproof.yaml': '' }],
    [/readyproof\.yaml:\d+: .*identityenv/, { 'readyproof.yaml': projectFile({ identityenv: [] }) }],
    [/readyproof\.yaml:\d+: give `maxAge` a unit/, { 'readyproof.yaml': projectFile({ maxAge: 7 }) }],
    [
      /readyproof\.yaml:\d+: browser\.origins\[0\]/,
      { 'readyproof.yaml': projectFile({ browser: { origins: ['example.com'] } }) },
    ],
    [
      /readyproof\.yaml:\d+: `URL` chooses a server/,
      { 'readyproof.yaml': projectFile({ browser: { origins: ['${URL}'] } }) },
    ],
    [/readyproof\.yaml:12: .*`PORT` chooses a server/, probing({ http: { url: 'http://127.0.0.1:${PORT}/${FREE}' } })],
    [/`LOUD` chooses a server/, probing({ http: { url: 'HTTP://${LOUD}/' } })],
    [/`LOOSE` chooses a server/, probing({ http: { url: 'http:/${LOOSE}/' } })],
    [
      /`HOST` chooses a server/,
      {
        'readyproof.yaml': projectFile({
          identityEnv: ['SCHEME'],
          scenarios: [aScenario('a', {}, { probe: { http: { url: '${SCHEME}://${HOST}/' } } })],
        }),
      },
    ],
    [/readyproof\.yaml:\d+: .*exactly one/, probing({})],
    [
      /readyproof\.yaml:12: scenario `a`: bindings\[0\]\.hook: /,
      { 'readyproof.yaml': projectFile({ scenarios: [aScenario('a', {}, { kind: 'lifecycle' })] }) },
    ],
    [
      /already listed on line 12/,
      { 'readyproof.yaml': projectFile({ scenarios: [aScenario('a'), aScenario('a', { batch: 'other' })] }) },
    ],
    [
      /batch `default`: 101 scenarios/,
      {
        'readyproof.yaml': projectFile({
          scenarios: Array.from({ length: 101 }, (_, index) => aScenario(`t${index}`)),
        }),
      },
    ],
  ];
  for (const [message, files] of FAULTS) {
    test(message.source, (t) =>
      assert.throws(() => standing(aProject(t, {}, files)), { code: 'INVALID_PROJECT', message }),
    );
  }
});

test('a binding that nothing probes is missing', (t) => {
  assert.deepEqual(reasonCodes(standing(aProject(t, {}, { 'host.mjs': 'export {};' })).review), ['PROBE_MISSING']);
});

test('5,000 tests work in batches, each with its own review and approval', async (t) => {
  const ids = Array.from({ length: 5000 }, (_, index) => `s${Math.floor(index / 100)}/t${index}`);
  const files = Object.fromEntries(
    ids.map((id) => [`scenarios/${id}.md`, scenarioFile(`executor: api\ninstructions: ${'word '.repeat(40)}`)]),
  );
  const project = aProject(t, { scenarios: ids.map((id) => aScenario(id, { batch: id.split('/')[0] })) }, files);
  await project.approve('--batch', 's7');
  project.edit('scenarios/s8/t800.md', 'Go.', 'Stay.');
  assert.equal((await project.json('verify', '--batch', 's7')).ready.length, 100);
  const { batches, code } = await project.json('inspect');
  assert.deepEqual(
    [code, Object.keys(batches).length, batches.s7.ready.length, batches.s8.ready.length],
    [3, 50, 100, 0],
  );
});

test('`init` writes a project that verifies, and never overwrites', async (t) => {
  const project = projectIn(folder(t, { 'host.mjs': '// mine' }));
  assert.deepEqual(
    [(await project.cli('init')).code, project.read('host.mjs'), existsSync(join(project.root, 'readyproof.yaml'))],
    [2, '// mine', false],
  );

  const fresh = projectIn(folder(t));
  fresh.env.BASE_URL = '';
  assert.equal((await fresh.cli('init')).code, 0);
  assert.deepEqual((await fresh.approveAndVerify()).ready, ['home-page']);
  fresh.env.BASE_URL = 'http://127.0.0.1:2/app';
  assert.deepEqual((await fresh.json('inspect')).changes, ['identityEnv: BASE_URL']);
});

test('`doctor` says how to mend what is wrong', async (t) => {
  const project = aProject(t, { worker: { command: ['node worker.mjs'] } });
  project.env.READYPROOF_CHROMIUM = 'absent';
  const { checks, code } = await project.json('doctor');
  assert.deepEqual([code, checks.filter(({ ok }) => !ok).map(({ name }) => name)], [3, ['browser', 'worker']]);
  assert.match(checks.at(-1).detail, /its own list item/);
  const empty = await projectIn(folder(t)).cli('doctor');
  assert.deepEqual([empty.code, /readyproof init/.test(empty.stdout)], [2, true]);
});

test('a browser that the project names is shown for approval, and `doctor` does not start it', async (t) => {
  const project = aProject(t, { browser: { executablePath: './own' } }, { own: '#!/bin/sh\ntouch "$0.ran"\n' });
  assert.equal((await project.json('doctor')).code, 3);
  chmodSync(join(project.root, 'own'), 0o755);
  assert.deepEqual([(await project.json('doctor')).code, existsSync(join(project.root, 'own.ran'))], [0, false]);
  assert.match(openProject(project.root).preview('default').browser, /own$/);
});

test('over 10,000 scenarios can share their settings through a merge key', (t) => {
  const scenarios = Array.from({ length: 10_100 }, (_, n) => `  - { <<: *first, testId: t${n}, batch: b${n % 101} }`);
  const first = '  - &first { testId: a, bindings: [{ id: b, kind: action, mechanism: m }] }';
  const head = 'target: app\nenvironment: test\nrevision: 1\ncatalog: scenarios\nhost: host.mjs\nscenarios:';
  const project = aProject(t, {}, { 'readyproof.yaml': [head, first, ...scenarios].join('\n') });
  assert.equal(openProject(project.root).inspect({ batch: 'b0' }).batches[0].review.scenarios.length, 100);
});

test('bad usage is 2, and `--help` is 0', async (t) => {
  const project = aProject(t);
  const usages = [
    [],
    ['inspekt'],
    ['inspect', '--bach'],
    ['inspect', '--batch', 'none'],
    ['verify', '--workers', '0'],
    ['mcp', '--approve'],
    ['run', '--help'],
  ];
  assert.deepEqual(
    (await Promise.all(usages.map((args) => project.cli(...args)))).map(({ code }) => code),
    [2, 2, 2, 2, 2, 2, 0],
  );
  assert.equal((await project.json('inspect', '--bach')).error.code, 'INVALID_REQUEST');
});
