import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { query } from '../../fixtures/postgres/server.mts';
import { aProject, projectFile, scenarioFile } from '../support/cli.mts';
import { aChain, aDatabase, anAction } from '../support/evidence.mts';
import { aLine } from '../support/postgres.mts';

const withStore = (t, store) =>
  aProject(t, { evidence: { policy: 'p', principals: 'r', trustRoot: 't', key: 'k', authority: { key: 'a' }, store } });

/** Such as `ok: …`. */
async function diagnosis(project, env = {}) {
  project.env = { READYPROOF_CHROMIUM: 'absent', ...env };
  const { checks } = await project.json('doctor');
  const found = checks.find(({ name }) => name === 'database');
  return found && `${found.ok ? 'ok' : 'problem'}: ${found.detail}`;
}

/** Its ledger has one record. */
async function usedChain(t, store) {
  const chain = await aChain(t, { store }, JSON.parse(projectFile()));
  mkdirSync(join(chain.root, 'scenarios'));
  chain.write('scenarios/a.md', scenarioFile());
  chain.write('host.mjs', '');
  const action = JSON.stringify(anAction());
  const program = `import { openEvidence } from 'readyproof/evidence'; await openEvidence().perform(${action}, () => 1);`;
  execFileSync(process.execPath, ['--input-type=module', '--eval', program], { cwd: chain.root });
  return chain;
}

function filesIn(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return names.map((name) => [name, name.endsWith('-shm') ? '' : readFileSync(join(folder, name), 'base64')]);
}

test('`doctor` looks at a local ledger, and neither makes nor changes one', async (t) => {
  assert.equal(await diagnosis(aProject(t)), undefined);
  const fresh = withStore(t);
  assert.match(await diagnosis(fresh), /^ok: SQLite in .* the first use makes a ledger/);
  assert.ok(!existsSync(join(fresh.root, '.readyproof')));
  assert.match(await diagnosis(withStore(t, 'host.mjs/store')), /^problem: .*host\.mjs is not a folder; move it/);
  assert.match(await diagnosis(withStore(t, '${LEDGER}')), /^problem: .*`LEDGER` is not set; export it/);

  const chain = await usedChain(t, 'store #1?');
  const folders = ['store #1?', '.readyproof'].map((name) => join(chain.root, name));
  const before = folders.map(filesIn);
  assert.match(await diagnosis(chain), /^ok: SQLite in .* holds a ledger/);
  assert.deepEqual(folders.map(filesIn), before);

  renameSync(folders[0], join(chain.root, 'unmounted'));
  assert.match(await diagnosis(chain), /^problem: the store that was in .* is not there; mount or restore it/);
  mkdirSync(folders[0]);
  chain.write('store #1?/ledger.db', 'This is no database. '.repeat(100));
  assert.match(await diagnosis(chain), /^problem: .*ledger\.db cannot be read .*; restore it from a backup/);
});

test('`doctor` says how to mend each fault of PostgreSQL, shows no password, and makes nothing', async (t) => {
  const url = await aDatabase();
  const changed = (parts) => Object.assign(new URL(url), parts).href;
  const project = withStore(t, '${LEDGER}');
  async function seen(store) {
    const said = await diagnosis(project, { LEDGER: store });
    for (const password of [new URL(url).password, 'sesame']) assert.ok(!said.includes(password), said);
    return said;
  }
  const line = await aLine(t, url);
  line.down();
  for (const [store, expected] of [
    [url, /^ok: the database at 127\.0\.0\.1:\d+\/ledger\d+ answers, and the first use makes its ledger/],
    [line.url, /^problem: .*; start it, or correct the host and port/],
    [changed({ password: 'sesame' }), /^problem: .*password authentication failed.*; correct the user/],
    [changed({ password: '' }), /^problem: .*; give a user .* PGPASSWORD/],
    [changed({ pathname: '/absent' }), /^problem: .*; run `CREATE DATABASE "absent"`/],
    [changed({ search: 'sslmode=verify-full' }), /^problem: .*; turn TLS on in the server/],
    [changed({ search: 'options=-cdefault_transaction_read_only%3Don' }), /^problem: .*read-only; name the primary/],
    [url.replace('postgres:', 'mysql:'), /^problem: .*must start with `postgres:\/\/`; correct/],
    [url.replace('postgres://', ''), /^problem: .*has no `postgres:\/\/`; correct/],
  ]) {
    assert.match(await seen(store), expected);
  }

  await query(url, "CREATE ROLE guest LOGIN PASSWORD 'sesame'");
  const guest = changed({ username: 'guest', password: 'sesame' });
  await query(url, /^problem: .*run `(GRANT .*)`/.exec(await seen(guest))[1]);
  assert.match(await seen(guest), /^ok/);
  assert.equal((await query(url, "SELECT FROM pg_namespace WHERE nspname = 'readyproof'")).rowCount, 0);
});

test('`doctor` knows the shared ledger that the project has used', async (t) => {
  const chain = await usedChain(t, await aDatabase());
  assert.match(await diagnosis(chain), /^ok: .* holds a ledger/);
  await query(chain.url, "UPDATE store SET id = 'another'");
  assert.match(await diagnosis(chain), /^problem: .*does not hold the ledger that this project has used/);
  await query(chain.url, 'UPDATE store SET format = 2');
  assert.match(await diagnosis(chain), /^problem: .*newer format 2; upgrade readyproof/);
});

test("`doctor` sends the environment's password only to a server that has been approved", async (t) => {
  const line = await aLine(t, await aDatabase());
  const { password } = new URL(line.url);
  for (const store of [line.url.replace(`:${password}`, ''), line.url.replace(password, '${PGPASSWORD}')]) {
    const project = withStore(t, store);
    let pieces = 0;
    line.losesAnswerTo = () => (pieces++, false);
    assert.match(await diagnosis(project, { PGPASSWORD: password }), /^ok: .* only after `readyproof approve`/);
    assert.equal(pieces, 0);
    await project.approve();
    assert.match(await diagnosis(project, { PGPASSWORD: password }), /^ok: .* answers/);
  }
});
