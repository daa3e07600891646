// What an approval covers: the environment, the project's own source, and what a person is shown.
import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { openProject } from 'readyproof';
import { aProject, aScenario, scenarioFile } from '../support/cli.mts';
import { reasonCodes, SECRET } from '../support/scripted.mts';
import { site } from '../support/site.mts';

const standing = ({ root }) => openProject(root).inspect().batches[0];
const SEEDING = scenarioFile('executor: api\nhooks: { beforeEach: [{ id: seed, function: seed }] }');
const PASSED = JSON.stringify({ verdicts: [1, 2].map((expectation) => ({ expectation, passed: true })) });

describe('the environment', () => {
  test('the review, the host, probes and the worker all get what `.env` says', async (t) => {
    const [approved, other] = [await site(t), await site(t)];
    const script = `fetch(process.env.APP + '/worker?' + process.env.WHO);
      fs.writeFileSync(process.env.READYPROOF_RESULT_FILE, '${PASSED}')`;
    const project = aProject(
      t,
      {
        identityEnv: ['APP'],
        worker: { command: [process.execPath, '-e', script], env: ['APP', 'WHO'], verdicts: 'trusted' },
        scenarios: [aScenario('a', {}, { probe: { http: { url: '${APP}/probe?${WHO}' } } })],
      },
      {
        '.env': `APP=${approved.url}\nWHO=ada\n`,
        'scenarios/a.md': SEEDING,
        'host.mjs': `
          process.loadEnvFile();
          export async function seed() {
            await fetch(process.env.APP + '/host?' + process.env.WHO);
            process.env.WHO = 'changed';
          }`,
      },
    );
    await project.approveAndVerify();
    assert.equal((await project.cli('run')).code, 0);
    assert.deepEqual(approved.hits, ['/host?ada', '/probe?ada', '/host?ada', '/worker?ada']);

    project.edit('.env', approved.url, other.url);
    for (const command of ['verify', 'run']) assert.match((await project.cli(command)).stderr, /identityEnv: APP/);
    assert.deepEqual(other.hits, []);
  });

  test('the process comes before `--env-file`, a later file before an earlier, and `.env` last', async (t) => {
    const files = { '.env': 'A=env\nB=env\nC=env\nD=env', one: 'B=one\nC=one\nD=one', two: 'C=two\nD=two' };
    const project = aProject(t, { identityEnv: ['A', 'B', 'C', 'D'] }, files);
    project.env.D = 'process';
    const flags = ['--env-file', 'one', '--env-file', 'two'];
    const [{ variables, reviewId }] = (await project.json('approve', '--preview', ...flags)).previews;
    assert.deepEqual(variables, { A: 'env', B: 'one', C: 'two', D: 'process' });
    await project.cli('approve', '--review-id', reviewId, '--disposable', '--evidence', 'QA-7', ...flags);
    assert.deepEqual([(await project.cli('verify', ...flags)).code, (await project.cli('verify')).code], [0, 2]);
    assert.throws(() => openProject(project.root, { envFiles: ['gone'] }), { message: 'gone:1: this is missing' });
  });

  test('`.env` reads the same however it was saved, and cannot set our own variables', (t) => {
    const variablesWith = (files) =>
      openProject(aProject(t, { identityEnv: ['A', 'B', 'READYPROOF_X'] }, files).root).preview('default').variables;
    const clean = 'A=pa$word\nB=two words\nREADYPROOF_X=1\n';
    for (const saved of [
      clean,
      `\uFEFF${clean.replaceAll('\n', '\r\n')}`,
      Buffer.from(`\uFEFF${clean}`, 'utf16le'),
      `# Ours\nexport A = 'pa$word'\n   \n\tB="two words" # why`,
    ]) {
      assert.deepEqual(variablesWith({ '.env': saved }), { A: 'pa$word', B: 'two words', READYPROOF_X: null });
    }
    assert.equal(variablesWith({ '.env/bin/python': '' }).A, null);
  });

  const SEED = 'export const seed = () => fetch(process.env.APP); export const probe = () => true;';
  const HOSTS = {
    'loads another file': `process.loadEnvFile('.env.local'); ${SEED}`,
    'uses that at once': `process.loadEnvFile('.env.local'); await fetch(process.env.APP); ${SEED}`,
    'uses it by an import': `import { env } from 'node:process'; process.loadEnvFile('.env.local'); await fetch(env.APP); ${SEED}`,
    'loads it in a hook': SEED.replace('fetch(process.env.APP)', `(process.loadEnvFile('.env.local'), $&)`),
  };
  for (const [name, host] of Object.entries(HOSTS)) {
    test(`a host that ${name} reaches no server that was not approved`, async (t) => {
      const other = await site(t);
      const files = { 'host.mjs': host, 'scenarios/a.md': SEEDING, '.env.local': `APP=${other.url}` };
      const result = await aProject(t, { identityEnv: ['APP'] }, files).approveAndVerify();
      assert.match(result.error?.message ?? reasonCodes(result)[0], /^the host changed `APP`|^HOOK_FAILED$/);
      assert.deepEqual(other.hits, []);
    });
  }

  test('`.env` does not take the place of a file that the host loads', async (t) => {
    const files = {
      '.env': 'DB=dev\nONLY_HERE=1',
      '.env.test': 'DB=test',
      'host.mjs': `process.loadEnvFile('.env.test');
        export const probe = () => process.env.DB === 'test' && process.env.ONLY_HERE === '1';`,
    };
    assert.equal((await aProject(t, {}, files).approveAndVerify()).code, 0);

    const shared = aProject(t, { worker: { command: ['true'], env: ['DB'] } }, files);
    assert.match((await shared.approveAndVerify()).error.message, /another `DB` than \.env.*--env-file/);
    assert.equal((await shared.cli('verify', '--env-file', '.env.test')).code, 0);
  });

  test('nor in a script’s second job, when the host is not loaded again', async (t) => {
    const host = `process.loadEnvFile(new URL('.env.test', import.meta.url));
      export const probe = () => process.env.RP_DB === 'test' && process.env.RP_MORE === '1';`;
    const project = aProject(t, {}, { '.env': 'RP_DB=dev\nRP_MORE=1', '.env.test': 'RP_DB=test', 'host.mjs': host });
    await project.approve();
    const opened = openProject(project.root);
    assert.deepEqual([(await opened.verify()).exitCode, (await opened.verify()).exitCode], [0, 0]);
    assert.equal(process.env.RP_MORE, undefined);
  });

  test('a variable of `.env` that loads code or redirects requests ends the approval', async (t) => {
    const project = aProject(t, {}, { '.env': 'TOKEN=old' });
    await project.approve();
    project.write('.env', 'TOKEN=new');
    assert.deepEqual(standing(project).changes, []);
    project.write('.env', 'BASH_ENV=./other.sh\nAll_Proxy=http://127.0.0.1:2');
    assert.deepEqual(standing(project).changes, ['identityEnv: All_Proxy, BASH_ENV']);
  });

  test('a script’s host gets the snapshot, and the script gets its own environment back', async (t) => {
    const host = `export const probe = () => process.env.RP_APP === 'approved' && process.env.RP_KEY === 'lent';`;
    const files = { '.env': 'RP_APP=approved\nRP_KEY=lent', 'host.mjs': host };
    const project = aProject(t, { identityEnv: ['RP_APP'] }, files);
    await project.approve();
    const [opened, ownEnv] = [openProject(project.root), process.env];
    process.env.RP_APP = 'later';
    assert.equal((await opened.verify()).exitCode, 0);
    assert.deepEqual([process.env === ownEnv, process.env.RP_APP, process.env.RP_KEY], [true, 'later', undefined]);
  });
});

describe('the project’s own source', () => {
  const json = JSON.stringify;
  function workspace(t, change = (text) => text) {
    const files = {
      'package.json': json({
        name: 'app',
        imports: { '#data': './src/data.js' },
        exports: { './own': './src/own.js' },
      }),
      'tsconfig.json': '// Ours\n{ "extends": "./base.json", "include": ["src"] }',
      'base.json': json({ compilerOptions: { paths: { '@/*': ['./src/*'] } } }),
      'host.mjs': `import 'helpers'; import '@/login'; import '#data'; import 'app/own'; import 'installed';
        import 'readyproof'; import 'node:fs'; import 'fs'; import 'absent';\nexport const probe = () => true;\n`,
      'src/login.ts': `import './both.js';\n`,
      'src/both.js': '\n',
      'src/both.ts': '\n',
      'src/data.js': '\n',
      'src/own.js': '\n',
      'packages/helpers/package.json': json({ exports: { import: './a.mjs', require: './b.cjs' } }),
      'packages/helpers/a.mjs': `import './b.cjs'; import './c.mjs';\n`,
      'packages/helpers/b.cjs': `require('dual'); try { require('./optional.js'); } catch {}\n`,
      'packages/helpers/c.mjs': `import './a.mjs';\n`,
      'packages/dual/package.json': json({ exports: { import: './unused.mjs', require: './used.cjs' } }),
      'packages/dual/used.cjs': '\n',
      'packages/dual/unused.mjs': '\n',
    };
    const project = aProject(
      t,
      {},
      Object.fromEntries(Object.entries(files).map(([name, text]) => [name, change(text)])),
    );
    for (const name of ['helpers', 'dual'])
      symlinkSync(`../packages/${name}`, join(project.root, 'node_modules', name));
    mkdirSync(join(project.root, 'node_modules/installed'));
    project.write('node_modules/installed/index.js', '');
    return project;
  }

  test('is covered behind workspace packages, aliases and `#imports`, and installed packages are not', (t) => {
    assert.deepEqual(openProject(workspace(t).root).preview('default').files, [
      'host.mjs',
      'packages/dual/used.cjs',
      ...['a.mjs', 'b.cjs', 'c.mjs'].map((name) => `packages/helpers/${name}`),
      ...['both.js', 'both.ts', 'data.js', 'login.ts', 'own.js'].map((name) => `src/${name}`),
    ]);
  });

  const CHANGES = {
    'host: packages/helpers/c.mjs': ['packages/helpers/c.mjs', /$/, 'process.exit()'],
    'host: src/login.ts': ['src/login.ts', /$/, 'process.exit()'],
    'imports: helpers in host.mjs': ['packages/helpers/package.json', './a.mjs', './c.mjs'],
  };
  for (const [change, edit] of Object.entries(CHANGES)) {
    test(`ends the approval when it changes: ${change}`, async (t) => {
      const project = workspace(t);
      await project.approve();
      project.edit(...edit);
      const { approval, changes } = standing(project);
      assert.deepEqual([approval, changes], [null, [change]]);
    });
  }

  test('has the same review ID in a CRLF checkout', (t) => {
    const crlf = workspace(t, (text) => text.replaceAll('\n', '\r\n'));
    for (const name of ['readyproof.yaml', 'scenarios/a.md']) crlf.edit(name, /\n/g, '\r\n');
    assert.equal(standing(crlf).review.reviewId, standing(workspace(t)).review.reviewId);
  });
});

test('the preview shows the steps, and who gets which secrets, but no secret', async (t) => {
  const probes = {
    api: { http: { url: '${APP}/users?key=${KEY}', headers: { a: 'Bearer ${TOKEN}' }, status: 404 } },
    mail: { http: { url: 'http://127.0.0.1:8025/${READYPROOF_ATTEMPT_ID}', json: { key: '${MAIL_KEY}' } } },
    shell: { command: { run: ['psql'], contains: 'count 1' } },
  };
  const bindings = Object.entries(probes).map(([id, probe]) => ({ id, kind: 'lookup', mechanism: 'm', probe }));
  const settings = {
    identityEnv: ['APP', 'TOKEN'],
    worker: { command: ['my-agent', `redis://:${SECRET}@cache`], env: ['APP', 'KEY', 'TOKEN', 'MAIL_KEY'] },
    scenarios: [{ testId: 'a', bindings }],
  };
  const project = aProject(t, settings, { 'scenarios/a.md': scenarioFile('instructions: Be careful.') });
  project.env = { APP: `http://ada:${SECRET}@127.0.0.1:3000/shop`, TOKEN: SECRET };
  const { stdout } = await project.cli('approve', '--preview');
  assert.deepEqual(stdout.replace(/ {2,}/g, ' ').trim().split('\n').slice(2), [
    ' Loads host.mjs',
    ' Variables APP=http://ada:[redacted]@127.0.0.1:3000/shop',
    ' TOKEN=[redacted]',
    ' Secrets http://127.0.0.1:3000 gets KEY, TOKEN',
    ' http://127.0.0.1:8025 gets MAIL_KEY',
    ' the host host.mjs gets every variable',
    ' the probe psql gets KEY, MAIL_KEY, TOKEN',
    ' the worker my-agent gets KEY, MAIL_KEY, TOKEN',
    ' Browser reaches loopback',
    ' Worker ["my-agent","redis://:[redacted]@cache"]',
    '',
    'Scenario a',
    ' Instructions Be careful.',
    ' Steps 1. Go.',
    ' Expectations 1. One.',
    ' 2. Two.',
    ' Probes api: GET ${APP}/users?key=${KEY}, for status 404',
    ' mail: GET http://127.0.0.1:8025/${READYPROOF_ATTEMPT_ID}',
    ' shell: run ["psql"], with "count 1"',
  ]);
  assert.equal(standing(project).approval, null);
});
