import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { account, anApp, aNeedsProject, BRIEFLY, needing, queryOf, role, status } from '../support/needs.mts';

test('needs are made in order, and removed in reverse, between the written hooks', async (t) => {
  const app = await anApp(t, { '/note': (request) => void app.changes.push(queryOf(request).get('text')) });
  const named = (name, parents) => ({ ...account, needs: parents, values: { name } });
  const hooks = (name) =>
    `hooks: { beforeEach: [{ id: ${name}, function: ${name}In }], afterEach: [{ id: ${name}, function: ${name}Out }] }`;
  const notes = ['catalogIn', 'catalogOut', 'ownIn', 'ownOut'].map(
    (name) => `export const ${name} = () => fetch(process.env.BASE_URL + '/note?text=${name}');`,
  );
  const project = await aNeedsProject(
    t,
    app,
    { child: named('child', ['parent']), parent: named('parent', ['admin']), shared: named('shared', ['admin']) },
    { a: needing('child', { frontmatter: hooks('own') }) },
    {
      settings: {
        host: 'host.mjs',
        mechanisms: ['m'],
        scenarios: [{ testId: 'a', bindings: [{ id: 'written', kind: 'action', mechanism: 'm' }] }],
      },
      files: {
        'scenarios/_index.md': `---\nneeds: [shared]\n${hooks('catalog')}\n---\n`,
        'host.mjs': `${notes.join('\n')}\nexport const probe = () => !process.env.REFUSE;`,
      },
    },
  );
  await project.requireReady();
  assert.equal(
    app.changes.join(', '),
    'catalogIn, POST shared, POST parent, POST child, ownIn, ownOut, DELETE child, DELETE parent, DELETE shared, catalogOut',
  );
  project.env.REFUSE = 'yes';
  assert.match((await project.verify()).a, /^blocked.*written/);
  assert.equal(app.users.size, 0);
});

test('only what has been seen is ready, and the reason names the need', async (t) => {
  const app = await anApp(t, {
    '/missing': status(404),
    '/public': (request) => `<h1>${queryOf(request).get('n')}</h1>`,
  });
  const api = { url: '/api' };
  const tools = { greet: { description: 'Greets.', steps: { http: '/anything' } } };
  const cases = {
    fine: [role, /^observed-ready$/],
    unmade: [{ ...account, ...BRIEFLY, create: { http: '/anything' } }, /^blocked.*`unmade`: `exists`, step 1/],
    condition: [{ ...BRIEFLY, exists: { http: '/missing' } }, /^blocked.*`condition`.*404/],
    unset: [{ values: { a: '${NOT_SET}' } }, /^blocked.*`unset`: the variable `NOT_SET` is not set/],
    outside: [{ ...role, ...BRIEFLY, signIn: { navigate: '/login' } }, /^blocked.*`outside`: `signedIn`/],
    open: [
      { ...role, signedIn: { url: '/public?n=${self.name}', as: '${self.name}' } },
      /^blocked.*`open`: `signedIn`/,
    ],
    unprobed: [{ api }, /^missing.*no probe calls `http` of need `unprobed`/],
    uncalled: [{ api, tools, probe: { http: '/echo' } }, /^missing.*no probe calls `greet`/],
    silent: [{ tools, probe: { greet: { contains: 'hello' } } }, /^blocked.*`silent`.*lacks the expected text/],
    borrowed: [
      { needs: ['admin'], api, probe: [{ http: '/echo' }, { http: { by: 'admin', url: '/echo' } }] },
      /^blocked.*`borrowed`: `probe`, step 2.*`by` must be one of: borrowed/,
    ],
    withheld: [
      { api, probe: { http: { url: '/echo', headers: { a: '${ADMIN_TOKEN}' } } } },
      /^blocked.*a worker is not handed `\$\{ADMIN_TOKEN\}`/,
    ],
    program: [{ cli: { programs: ['no-such'] }, probe: { command: ['no-such'] } }, /^blocked.*`program`: `probe`/],
  };
  const each = (make) => Object.fromEntries(Object.entries(cases).map(([name, [need]]) => [name, make(name, need)]));
  const project = await aNeedsProject(
    t,
    app,
    each((_, need) => need),
    each((name) => needing(name)),
  );
  const said = await project.verify();
  for (const [name, [, expected]] of Object.entries(cases)) assert.match(said[name], expected);
  assert.equal(app.users.size, 0);
});

test('a role with `scope: run` signs in once, and each attempt gets its cookies and both storages', async (t) => {
  const app = await anApp(t, {
    '/keep': `<script>localStorage.first = 'left'; sessionStorage.second = 'right'</script>Kept`,
    '/spoil': `<script>localStorage.clear(); sessionStorage.clear()</script>Spoilt`,
    '/app': (request) =>
      `<h1></h1><script>document.querySelector('h1').textContent =
        localStorage.first && sessionStorage.second ? 'Hello ${app.userOf(request)}' : 'Nobody'</script>`,
  });
  const signIn = [...role.signIn, { navigate: '/keep' }];
  const shared = { ...role, scope: 'run', signIn, signedIn: { url: '/app', as: '${self.name}' } };
  const project = await aNeedsProject(t, app, { shared }, { a: needing('shared'), b: needing('shared') });
  await project.requireReady();
  assert.deepEqual([app.sessions.size, app.changes.length, app.users.size], [1, 2, 0]);

  const seen = [];
  await project.runWith(async ({ tool, brief }) => {
    await tool('navigate', { url: '/app' });
    seen.push((await tool('read_text')).includes(`Hello ${brief.values['shared.name']}`));
    await tool('navigate', { url: '/spoil' });
  }, '--workers=1');
  assert.deepEqual([seen, app.sessions.size, app.users.size], [[true, true], 2, 0]);

  const { scenarios } = await project.runWith(() => app.sessions.clear(), '--workers=1');
  assert.match(scenarios[1].message, /`shared`: `signedIn`/);
});

test('functions make, sign in and remove, and what they return becomes values', async (t) => {
  const app = await anApp(t);
  const host = `import { sessionPage } from 'readyproof';
    const call = (method, { name, password }) => fetch(process.env.BASE_URL + '/api/user?name=' + name, {
      method, headers: { authorization: 'Bearer ' + process.env.ADMIN_TOKEN }, body: JSON.stringify({ password }) });
    export async function make({ values }) {
      await call('POST', values.self);
      if (process.env.THROW) throw new Error('it broke at ' + values.self.password);
      return { count: 3, token: 'returned-token-1', pin: 'returned-pin-2', link: '/in/' + values.self.password };
    }
    export async function enter({ values, session }) {
      const page = sessionPage(session);
      await page.goto(process.env.BASE_URL + '/login');
      await page.fill('[name=name]', values.self.name);
      await page.fill('[name=password]', values.self.password);
      await page.click('button');
    }
    export const drop = async ({ values }) => void (await call('DELETE', values.self));`;
  const steps = { create: { function: 'make' }, signIn: { function: 'enter' }, remove: { function: 'drop' } };
  const coded = { ...role, ...steps, secrets: { ...role.secrets, pin: '${random}' } };
  const options = { settings: { host: 'host.mjs' }, files: { 'host.mjs': host } };
  const project = await aNeedsProject(t, app, { first: role, coded }, { a: needing('first, coded') }, options);
  await project.requireReady();
  await project.runWith(async ({ brief, tool }) => {
    assert.equal(brief.values['coded.count'], '3');
    assert.deepEqual(
      brief.secrets.filter((name) => name.includes('coded')),
      ['${coded.link}', '${coded.password}', '${coded.pin}', '${coded.token}'],
    );
    for (const by of ['first', 'coded'])
      assert.match(await tool('read_text', { by }), RegExp(`Hello ${brief.values[`${by}.name`]}`));
  });

  project.env.THROW = 'yes';
  const { a } = await project.verify();
  assert.match(a, /^blocked.*`coded`: `create`, step 1 \(make\(\)\)/);
  assert.doesNotMatch(a, /it broke/);
  assert.equal(app.users.size, 0);

  project.edit('scenarios/a.md', 'Go.', 'Go to ${coded.neverReturned}.');
  delete project.env.THROW;
  await project.approve();
  assert.match((await project.verify()).a, /^blocked.*the worker would not get `\$\{coded.neverReturned\}`/);
});

test('`totp` gives the code of RFC 6238', async (t) => {
  function codeAt(period) {
    const counter = Buffer.alloc(8);
    counter.writeBigUInt64BE(BigInt(period));
    const digest = createHmac('sha1', '12345678901234567890').update(counter).digest();
    return String((digest.readUInt32BE(digest[19] & 15) & 0x7fffffff) % 1e6).padStart(6, '0');
  }
  const app = await anApp(t, {
    '/code'(request, response) {
      const now = Math.floor(Date.now() / 30_000);
      response.writeHead([now - 1, now].map(codeAt).includes(queryOf(request).get('code')) ? 200 : 403);
    },
  });
  const steps = [{ totp: { secret: '${self.seed}', save: { code: '(\\d+)' } } }, { http: '/code?code=${self.code}' }];
  const withSeed = (seed) => ({ secrets: { seed }, api: { url: '/' }, probe: steps });
  const needs = {
    right: withSeed('gezd gnbv gy3t qojq gezd gnbv gy3t qojq'),
    other: withSeed('MFRGGZDFMZTWQ2LK'),
    bad: withSeed('not base 32!'),
  };
  const scenarios = { right: needing('right'), other: needing('other'), bad: needing('bad') };
  const said = await (await aNeedsProject(t, app, needs, scenarios)).verify();
  assert.equal(said.right, 'observed-ready');
  assert.match(said.other, /^blocked.*403/);
  assert.match(said.bad, /^blocked.*not in base32/);
});

test('an application that is down is asked once, and nothing is made', async (t) => {
  const app = await anApp(t, { '/': status(503) });
  const project = await aNeedsProject(t, app, { account }, { a: needing('account'), b: needing('account') });
  const { a, b } = await project.verify('--workers=1');
  assert.match(a, /^blocked.*the application is down \(GET .*503/);
  assert.match(b, /^blocked.*as an earlier scenario found/);
  assert.deepEqual(app.hits, ['/']);
});

test('a need that fails is tried once, with its step and a screenshot, and spares the other scenarios', async (t) => {
  const app = await anApp(t);
  const broken = { ...role, signIn: [{ navigate: '/login' }, { click: 'ref=999' }] };
  const scenarios = { a: needing('broken'), b: needing('broken'), c: needing('account') };
  const project = await aNeedsProject(t, app, { broken, account }, scenarios);
  const { a, b, c } = await project.verify('--workers=1');
  assert.match(a, /`broken`: `signIn`, step 2 \(click ref=999\).*see \.readyproof\/results\/needs\/broken\.png/);
  assert.ok(existsSync(join(project.root, '.readyproof/results/needs/broken.png')));
  assert.match(b, /^blocked.*`broken` has already failed in `a`/);
  assert.deepEqual([c, app.hits.filter((url) => url === '/login').length], ['observed-ready', 1]);
});

test('a change to a need costs only the scenarios that use it, as a parent too', async (t) => {
  const needs = { parent: { values: { a: 'before' } }, child: { needs: ['parent'] }, account };
  const project = await aNeedsProject(t, await anApp(t), needs, { a: needing('child'), b: needing('account') });
  await project.requireReady();
  project.edit('readyproof.yaml', 'before', 'after');
  const { scenarios } = await project.json('inspect');
  assert.deepEqual(
    scenarios.map((each) => each.status),
    ['pending', 'observed-ready'],
  );
  assert.equal((await project.cli('verify', '--id', 'a')).code, 2);
});

test('a fault in a declaration is an error with its file and line', async (t) => {
  const project = await aNeedsProject(t, await anApp(t), {}, { a: needing('') });
  const file = `target: app
environment: test
baseUrl: \${BASE_URL}
needs:
  first:
    values:
      second: x
      third: y
  second:
    needs: [first]
    values: { third: '\${first.second}' }
    exists:
      - http: /one
      - expect: { text: two }
`;
  const scenario = needing('second', { step: 'See ${second.third}.' });
  for (const [name, from, to, expected] of [
    ['readyproof.yaml', '[first]', '[frist]', /readyproof.yaml:10: need `second`: there is no need `frist`/],
    ['readyproof.yaml', '[first]', '[first, second]', /readyproof.yaml:10: .*circle: second → second/],
    ['readyproof.yaml', 'first.second', 'first.secnod', /readyproof.yaml:11: .*is no value/],
    ['readyproof.yaml', 'exists:', 'secrets: { third: z }\n    exists:', /readyproof.yaml:11: .*both a value and/],
    ['readyproof.yaml', 'exists', 'exist', /readyproof.yaml:12: .*exist/],
    ['readyproof.yaml', 'text: two', 'txt: two', /readyproof.yaml:14: .*txt/],
    ['scenarios/a.md', '[second]', '[secnod]', /a.md:2: there is no need `secnod`/],
    ['scenarios/a.md', 'second.third', 'first.third', /a.md:6: .*not among the scenario's `needs`/],
    ['scenarios/a.md', '[second]', '[]', /a.md:6: .*not among the scenario's `needs`/],
  ]) {
    project.write('readyproof.yaml', file);
    project.write('scenarios/a.md', scenario);
    project.edit(name, from, to);
    const { code, stderr } = await project.cli('inspect');
    assert.match(stderr, expected);
    assert.equal(code, 2);
  }
});
