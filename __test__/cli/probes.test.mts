import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { test } from 'node:test';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { folder } from '../support/files.mts';
import { outcomes, status } from '../support/probes.mts';
import { SECRET } from '../support/scripted.mts';
import { redirectTo, site } from '../support/site.mts';

const FAILS_SOON = { timeoutMs: 1500 };

test('an HTTP probe polls, repeats no POST, follows no redirect, and keeps values as data', async (t) => {
  let polls = 0;
  const received = [];
  const { url, hits } = await site(t, {
    '/late': () => (++polls < 3 ? 'wait' : 'done'),
    '/post': status(500, SECRET),
    '/private': redirectTo('/login'),
    '/echo': (request, _, body) => void received.push(request.url, request.headers['content-type'], JSON.parse(body)),
  });
  const odd = 'a&b=c/"d" ${X}';
  const probes = {
    late: { http: { url: '${BASE}/late', contains: 'done' } },
    post: { http: { url: '${BASE}/post', method: 'post' } },
    redirect: { http: { url: '${BASE}/private' }, ...FAILS_SOON },
    data: { http: { url: '${BASE}/echo?q=${ODD}', method: 'PUT', json: { note: ['${ODD}'] } } },
    blank: { http: { url: '${BASE}/', contains: '${UNSET:-}' } },
  };
  assert.deepEqual(
    await outcomes(t, probes, { settings: { identityEnv: ['BASE'] }, env: { BASE: `${url}/`, ODD: odd } }),
    {
      late: 'ready',
      post: 'the status was 500',
      redirect: 'the status was 302',
      data: 'ready',
      blank: 'the text that it looks for is blank',
    },
  );
  assert.deepEqual(received, [`/echo?q=${encodeURIComponent(odd)}`, 'application/json', { note: [odd] }]);
  assert.deepEqual(
    hits.filter((hit) => ['/post', '/login'].includes(hit)),
    ['/post'],
  );
});

test('with a worker, probes have only its environment and folder', async (t) => {
  const { url } = await site(t, {
    '/': (request, response) => void response.writeHead(request.headers.token === SECRET ? 200 : 401),
  });
  const probes = {
    http: { http: { url, headers: { token: '${TOKEN}' } } },
    command: {
      command: {
        run: [
          'sh',
          '-c',
          'test "${TOKEN}" && test "$0" = "$READYPROOF_ATTEMPT_ID" && cat marker',
          '${READYPROOF_ATTEMPT_ID}',
        ],
        contains: 'here',
        once: true,
      },
    },
  };
  const given = (env) =>
    outcomes(t, probes, {
      settings: { worker: { command: ['true'], cwd: 'desk', env } },
      env: { TOKEN: SECRET },
      files: { 'desk/marker': 'here' },
    });
  assert.deepEqual(await given(['TOKEN']), { http: 'ready', command: 'ready' });
  assert.deepEqual(await given([]), {
    http: "`TOKEN` is not in the worker's environment; set it, and name it in `worker.env`",
    command: 'it ended with exit status: 1',
  });
});

test('a command probe polls until it passes, and one that hangs ends at its deadline', async (t) => {
  const probes = {
    second: { command: { run: ['sh', '-c', 'test -e tried || { touch tried; exit 1; }'] } },
    hangs: { command: { run: ['sleep', '600'] }, timeoutMs: 200 },
  };
  assert.deepEqual(await outcomes(t, probes), { second: 'ready', hangs: 'it got no answer' });
});

test('a command’s output counts even if a process that it detached keeps the pipe open', async (t) => {
  const script = `child_process.spawn('sleep', ['5'], { detached: true, stdio: 'inherit' }).unref(); process.stdout.write('up')`;
  const probes = { daemon: { command: { run: [process.execPath, '--eval', script], contains: 'up', once: true } } };
  assert.deepEqual(await outcomes(t, probes), { daemon: 'ready' });
});

test('`contains` matches whole words', async (t) => {
  const MIB = 1 << 20;
  const { url } = await site(t, {
    '/ten': 'count 10',
    '/one': '{"count 1":true}',
    '/cut': `${' '.repeat(MIB - 'count 1'.length)}count 10`,
  });
  const at = (path) => ({ http: { url: url + path, contains: 'count 1' }, ...FAILS_SOON });
  const printing = (text) => ({ command: { run: ['echo', text], contains: 'count 1', once: true } });
  const probes = {
    ten: at('/ten'),
    one: at('/one'),
    cut: at('/cut'),
    more: printing('count 1.5'),
    just: printing('count 1'),
  };
  assert.deepEqual(await outcomes(t, probes), {
    ten: 'the body had the expected text only as part of a longer word',
    one: 'ready',
    cut: 'the start of the body, which is all that is read, lacked the expected text',
    more: 'its output had the expected text only as part of a longer word',
    just: 'ready',
  });
});

test('a default stands in for a variable that is not set, and never for one that is withheld', async (t) => {
  const [approved, other] = [await site(t), await site(t)];
  const probes = {
    url: { http: { url: `\${APP:-${other.url}}/` } },
    header: { http: { url: other.url, headers: { user: '${APP:-nobody}' } } },
    shell: { command: { run: ['sh', '-c', 'test "${APP:-other}"'] } },
    unset: { http: { url: `\${UNSET:-${approved.url}}/unset` } },
  };
  const settings = { identityEnv: ['APP', 'UNSET'], worker: { command: ['true'] } };
  const { unset, ...withheld } = await outcomes(t, probes, { settings, env: { APP: approved.url } });
  for (const reason of Object.values(withheld)) assert.match(reason, /^`APP` is set, so its default .*`worker.env`$/);
  assert.deepEqual([unset, approved.hits, other.hits], ['ready', ['/unset'], []]);
});

test('a probe of teardown must be seen not to pass before it, and to pass after it', async (t) => {
  const [made, removed, deletions] = [new Set(), new Set(), []];
  const idOf = (request) => request.url.split('=')[1];
  const exists = (request) => made.has(idOf(request)) && !removed.has(idOf(request));
  const { url } = await site(t, {
    '/make': (request) => void made.add(idOf(request)),
    '/remove': (request) => void removed.add(idOf(request)),
    '/users': (request, response) => {
      if (request.method === 'DELETE') deletions.push(request.url);
      response.writeHead(exists(request) ? 200 : 404);
    },
    '/usrs': status(404),
    '/kept': 'Here',
    '/broken': (request, response) => void response.writeHead(exists(request) ? 500 : 404),
    '/denied': (request, response) => void response.writeHead(exists(request) ? 401 : 404),
    '/search': (request) => `count ${Number(exists(request))}`,
  });
  const at = (path, more = { status: 404 }) => ({
    http: { url: `${url}${path}?id=\${READYPROOF_ATTEMPT_ID}`, ...more },
    ...FAILS_SOON,
  });
  const shell = (script, more) => ({ command: { run: ['sh', '-c', script], ...more }, ...FAILS_SOON });
  const options = {
    frontmatter: `executor: api
hooks: { beforeEach: [{ id: make, function: make }], afterEach: [{ id: remove, function: remove }] }`,
    files: {
      'host.mjs': `import { rmSync, writeFileSync } from 'node:fs';
        export const make = ({ packet: { attemptId: id } }) => (writeFileSync(id, ''), fetch('${url}/make?id=' + id));
        export const remove = ({ packet: { attemptId: id } }) => (rmSync(id), fetch('${url}/remove?id=' + id));`,
    },
  };
  const probes = {
    right: at('/users'),
    search: at('/search', { method: 'POST', contains: 'count 0' }),
    file: shell('test -e "$READYPROOF_ATTEMPT_ID"', { exitCode: 1 }),
    misspelt: at('/usrs'),
    'misspelt-file': shell('test -e "$READYPROOF_ATEMPT_ID"', { exitCode: 1 }),
    kept: at('/kept'),
    broken: at('/broken'),
    denied: at('/denied'),
    crashes: shell('test ! -e "$READYPROOF_ATTEMPT_ID" && echo count 0', { contains: 'count 0' }),
    deletes: at('/users', { method: 'DELETE', status: 404 }),
  };
  const ALWAYS = 'it already passed; check what it looks at, and that the attempt makes that';
  assert.deepEqual(await outcomes(t, probes, { ...options, binding: { kind: 'cleanup' } }), {
    right: 'ready',
    search: 'ready',
    file: 'ready',
    misspelt: ALWAYS,
    'misspelt-file': ALWAYS,
    kept: 'the status was 200, not 404',
    broken: 'the status was 500, not 404',
    denied: 'the status was 401, not 404',
    crashes: 'it ended with exit status: 1',
    deletes: "a DELETE would do the teardown's work; have it only look",
  });
  assert.equal(deletions.length, 1, 'only after teardown');

  const binding = { kind: 'lifecycle', hook: { phase: 'afterEach', id: 'remove' } };
  const { right, misspelt } = probes;
  assert.deepEqual(await outcomes(t, { right, misspelt }, { ...options, binding }), {
    right: 'ready',
    misspelt: ALWAYS,
  });
});

test('an HTTP probe reads a body as a browser does, names itself, and reaches `*.localhost`', async (t) => {
  const TEXT = 'Café ouvert';
  const compressed = (encoding, compress) => (_, response) =>
    void response.setHeader('content-encoding', encoding).write(compress(`${TEXT} `.repeat(50)));
  const encoded = (charset, encoding) => (_, response) =>
    void response.setHeader('content-type', `text/plain; charset=${charset}`).write(Buffer.from(TEXT, encoding));
  const routes = {
    '/gzip': compressed('gzip', gzipSync),
    '/deflate': compressed('deflate', deflateSync),
    '/brotli': compressed('br', brotliCompressSync),
    '/latin': encoded('ISO-8859-1', 'latin1'),
    '/wide': encoded('"UTF-16LE"', 'utf16le'),
    '/agent': ({ headers }) => (/^readyproof\/\d/.test(headers['user-agent']) ? TEXT : ''),
  };
  const { url } = await site(t, { ...routes, '/echo': ({ headers }) => `${headers['user-agent']} at ${headers.host}` });
  const probes = Object.fromEntries(
    Object.keys(routes).map((path) => [path.slice(1), { http: { url: url + path, contains: TEXT } }]),
  );
  probes.named = {
    http: {
      url: `${url.replace('127.0.0.1', 'shop.eu.localhost')}/echo`,
      headers: { 'User-Agent': 'mine' },
      contains: 'mine at shop.eu.localhost',
    },
  };
  assert.deepEqual(await outcomes(t, probes), Object.fromEntries(Object.keys(probes).map((id) => [id, 'ready'])));
});

test('an HTTP probe says why it got no answer', async (t) => {
  const certificates = folder(t);
  async function secureSite(name) {
    const [key, cert] = ['key', 'pem'].map((extension) => join(certificates, `${name}.${extension}`));
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name}
      -addext subjectAltName=DNS:${name}.localhost -addext basicConstraints=CA:FALSE`;
    execFileSync('openssl', [...request.split(/\s+/), '-keyout', key, '-out', cert], { stdio: 'ignore' });
    const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, response) => response.end());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close());
    return { server, cert, url: `https://${name}.localhost:${server.address().port}` };
  }
  const [known, unknown, closed] = [await secureSite('known'), await secureSite('unknown'), await secureSite('closed')];
  const plain = await site(t, { '/corrupt': status(200, 'Not gzip at all', { 'content-encoding': 'gzip' }) });
  await once(closed.server.close(), 'close');
  const urls = {
    known: known.url,
    untrusted: unknown.url,
    misnamed: known.url.replace('known', 'other'),
    plain: plain.url.replace('http', 'https'),
    closed: closed.url,
    // The resolver refuses a label this long without asking anyone.
    nameless: `http://${'x'.repeat(70)}.invalid`,
    corrupt: `${plain.url}/corrupt`,
  };
  const probes = Object.entries(urls).map(([id, url]) => [id, { http: { url }, ...FAILS_SOON }]);
  const seen = await outcomes(t, Object.fromEntries(probes), { env: { SSL_CERT_FILE: known.cert } });
  assert.deepEqual(
    Object.values(seen).map((reason) => reason.split(';')[0]),
    [
      'ready',
      "the server's certificate is not trusted",
      "the server's certificate is for another name",
      'the TLS handshake failed',
      'the connection was refused',
      "the server's name is not known",
      'the body was cut short, or is not compressed as its header says',
    ],
  );
});
