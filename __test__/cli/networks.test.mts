import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { aProject, aScenario, projectFile } from '../support/cli.mts';
import { anAuthority, gate } from '../support/network.mts';
import { outcomes } from '../support/probes.mts';
import { SECRET } from '../support/scripted.mts';
import { site } from '../support/site.mts';

const failsSoon = (http) => ({ http, timeoutMs: 1500 });
const account = (origin) => ({ origin, username: 'ada', password: '${GATE}' });

test('an HTTP probe trusts `caFile`, and still checks names and dates', async (t) => {
  const [ours, other] = [anAuthority(t), anAuthority(t)];
  const probes = {
    good: { http: { url: await ours.site() } },
    misnamed: failsSoon({ url: await ours.site({ name: 'elsewhere.test' }) }),
    expired: failsSoon({ url: await ours.site({ isExpired: true }) }),
    foreign: failsSoon({ url: await other.site() }),
  };
  assert.deepEqual(await outcomes(t, probes, { settings: { caFile: ours.caFile } }), {
    good: 'ready',
    misnamed: "the server's certificate is for another name",
    expired: "the server's certificate has expired",
    foreign: "the server's certificate is not trusted; name the authority that signed it in `caFile`",
  });
});

test('`signedIn` and its anonymous visit get `caFile` and `basicAuth`, and `http` gets it for that origin', async (t) => {
  const authority = anAuthority(t);
  const [pair, leaked] = [`ada:${SECRET}`, []];
  const app = await site(t, {
    '/': gate(pair, [], () => '<h1>Welcome, grace</h1>'),
    '/own': ({ headers }) => headers.authorization,
  });
  const other = await site(t, { '/': gate(pair, leaked) });
  const probes = {
    gated: { http: { url: app.url } },
    own: { http: { url: `${app.url}/own`, headers: { Authorization: 'token mine' }, contains: 'token mine' } },
    other: failsSoon({ url: other.url }),
    // Whoever passes the gate sees these, so they show no sign-in.
    behindGate: { signedIn: { url: app.url, as: 'grace' } },
    secure: { signedIn: { url: await authority.site(), as: 'Private' } },
  };
  const { behindGate, secure, ...seen } = await outcomes(t, probes, {
    settings: { caFile: authority.caFile, basicAuth: [account('${APP}')], identityEnv: ['APP'] },
    env: { APP: `${app.url}/shop`, GATE: SECRET },
    frontmatter: 'executor: browser',
  });
  assert.deepEqual([seen, leaked], [{ gated: 'ready', own: 'ready', other: 'the status was 401' }, []]);
  for (const reason of [behindGate, secure]) assert.match(reason, /an anonymous visitor passes it too/);
});

test('a review covers each setting and the authority’s content, but no password', async (t) => {
  const [first, second] = [anAuthority(t), anAuthority(t)].map(({ caFile }) => readFileSync(caFile, 'utf8'));
  const project = aProject(t, {}, { 'ca.pem': first });
  async function reviewOf(settings) {
    project.write('readyproof.yaml', projectFile({ browser: {}, ...settings }));
    const { reviewId, error } = await project.json('inspect');
    return reviewId ?? assert.fail(error.message);
  }
  const gated = { basicAuth: [account('https://a.test')] };
  const browsers = [
    {},
    { viewport: { width: 9, height: 9 } },
    { locale: 'de' },
    { timeZone: 'UTC' },
    { sandbox: false },
  ];
  const ids = [];
  for (const browser of browsers) ids.push(await reviewOf({ browser }));
  ids.push(await reviewOf({ caFile: 'ca.pem' }));
  project.write('ca.pem', second);
  ids.push(await reviewOf({ caFile: 'ca.pem' }), await reviewOf({ basicAuth: [account('https://b.test')] }));
  ids.push(await reviewOf(gated));
  assert.equal(new Set(ids).size, ids.length);
  project.env.GATE = SECRET;
  assert.equal(await reviewOf(gated), ids.at(-1));

  await reviewOf({ ...gated, caFile: 'ca.pem', browser: { sandbox: false } });
  const { stdout } = await project.cli('approve', '--preview');
  assert.match(
    stdout,
    /https:\/\/a\.test gets GATE[^]*Browser sandbox +off\n *Trusts +the authority with SHA-256 \w{64}/,
  );
});

test('a password comes from one secret variable, and is written nowhere', async (t) => {
  const project = aProject(t, {}, { 'host.mjs': 'export const probe = () => (console.log(process.env.GATE), true);' });
  const gated = account('https://a.test');
  const refused = [
    [{ basicAuth: `ada:${SECRET}` }, /`basicAuth` is a list/],
    [{ basicAuth: [{ ...gated, password: SECRET }] }, /as one variable/],
    [{ basicAuth: [{ ...gated, password: `\${GATE:-${SECRET}}` }] }, /as one variable/],
    [{ basicAuth: [gated], identityEnv: ['GATE'] }, /out of `identityEnv`/],
    [{ basicAuth: [account('${APP}')] }, /`APP` chooses a server/],
  ];
  for (const [settings, problem] of refused) {
    project.write('readyproof.yaml', projectFile(settings));
    const { message } = (await project.json('inspect')).error;
    assert.match(message, problem);
    assert.ok(!message.includes(SECRET));
  }
  project.write('readyproof.yaml', projectFile({ basicAuth: [gated] }));
  assert.match((await project.approveAndVerify()).error.message, /basicAuth: `GATE` is not in the environment/);
  project.env.GATE = SECRET;
  const { stdout, stderr, code } = await project.cli('verify');
  const files = readdirSync(join(project.root, '.readyproof'), { recursive: true, withFileTypes: true });
  const written = files.filter((file) => file.isFile()).map((file) => readFileSync(join(file.parentPath, file.name)));
  assert.deepEqual([code, [stdout, stderr, ...written].some((text) => text.includes(SECRET))], [0, false]);
});

test('`--headed` says what it lacks, and leaves the observations standing', async (t) => {
  const project = aProject(t, {}, { 'headless-shell': '', full: '' });
  assert.equal((await project.approveAndVerify()).code, 0);
  const lacks = { 'headless-shell': /needs a full browser/ };
  if (process.platform === 'linux') lacks.full = /needs a display/;
  for (const [name, problem] of Object.entries(lacks)) {
    chmodSync(join(project.root, name), 0o755);
    project.env = { READYPROOF_CHROMIUM: join(project.root, name), DISPLAY: '', WAYLAND_DISPLAY: '' };
    for (const command of ['verify', 'run'])
      assert.match((await project.json(command, '--headed')).error.message, problem);
  }
  assert.equal((await project.json('inspect')).code, 0);
});

test('an HTTP probe sends forms and bytes, and looks into JSON and at whole bodies', async (t) => {
  const archive = Buffer.concat([Buffer.alloc(1 << 20, 'a'), Buffer.from([0, 0xfe])]);
  const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
  const { url } = await site(t, {
    '/echo': ({ headers }, _, body) => JSON.stringify([headers['content-type'], headers['content-length'], body]),
    '/issue': `{ "state": "open", "count": 1.0, "owner": null, "a/b": [{ "c": 2 }] }`,
    '/archive': (_, response) => void response.write(archive),
  });
  const post = { url: `${url}/echo`, method: 'POST' };
  const issue = (has) => ({ url: `${url}/issue`, has });
  const probes = {
    form: {
      http: {
        ...post,
        form: { a: '${STATE} & é' },
        has: { '/0': 'application/x-www-form-urlencoded', '/2': 'a=open+%26+%C3%A9' },
      },
    },
    bytes: { http: { ...post, base64: 'AP8=', has: { '/0': 'application/octet-stream', '/1': '2' } } },
    fields: { http: issue({ '/state': '${STATE}', '/count': 1, '/owner': null, '/a~1b': [{ c: 2 }] }) },
    archive: { http: { url: `${url}/archive`, sha256: sha256(archive) } },
    differs: failsSoon(issue({ '/state': SECRET })),
    typed: failsSoon(issue({ '/count': '1' })),
    absent: failsSoon(issue({ '/closer': null })),
    html: failsSoon({ url, has: { '/state': 'open' } }),
    other: failsSoon({ url, sha256: sha256(archive) }),
  };
  assert.deepEqual(Object.values(await outcomes(t, probes, { env: { STATE: 'open' } })), [
    ...Array(4).fill('ready'),
    'the body has another value at `/state`',
    'the body has a value of another type at `/count`',
    'the body has nothing at `/closer`',
    'the body is not JSON',
    'the body, of 17 bytes, has another SHA-256',
  ]);

  for (const http of [{ has: {} }, { has: { state: 'open' } }, { sha256: 'ab' }, { json: {}, form: {} }]) {
    const project = aProject(t, { scenarios: [aScenario('a', {}, { probe: { http: { url, ...http } } })] });
    assert.match((await project.json('inspect')).error.message, new RegExp(`\`${Object.keys(http)[0]}\``));
  }
});
