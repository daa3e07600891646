import assert from 'node:assert/strict';
import { test } from 'node:test';
import { aProject, aScenario, scenarioFile } from '../support/cli.mts';
import { SECRET } from '../support/scripted.mts';
import { redirectTo, site } from '../support/site.mts';

/** One scenario for each probe. Gives each one's first reason, or `ready`. */
async function outcomes(t, probes, { settings, env, frontmatter, files } = {}) {
  const ids = Object.keys(probes);
  const scenarios = ids.map((id) => aScenario(id, {}, { probe: probes[id] }));
  const project = aProject(
    t,
    { scenarios, ...settings },
    { ...Object.fromEntries(ids.map((id) => [`scenarios/${id}.md`, scenarioFile(frontmatter)])), ...files },
  );
  Object.assign(project.env, env);
  await project.approve();
  const review = await project.json('verify', '--workers', '4');
  assert.ok(!JSON.stringify(review).includes(SECRET));
  return Object.fromEntries(
    review.scenarios.map(({ testId, reasons }) => [
      testId,
      reasons[0]?.message.replace(/^.*did not pass: (after \d+ ms, )?/, '') ?? 'ready',
    ]),
  );
}
const status = (code, body) => (_, response) => (response.writeHead(code), body);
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

test('“signed in as” needs the account’s name, and must fail for an anonymous visitor', async (t) => {
  const elsewhere = await site(t);
  const guarded = (otherwise) => (request, response) =>
    request.headers.cookie ? '<p>Hello, Joanna.</p>' : otherwise(request, response);
  const { url } = await site(t, {
    '/login': (_, response) => void response.writeHead(200, { 'set-cookie': 'user=joanna' }),
    '/account': guarded(redirectTo('/')),
    '/sso': guarded(redirectTo(elsewhere.url)),
    '/bare': guarded(status(401)),
    '/flaky': guarded((request) => void request.socket.destroy()),
    '/public': '<p>Written by Joanna</p>',
    // It is too busy to be read for longer than the probe watches it.
    '/busy': guarded(
      () =>
        `<p>Joanna</p><script>onload = () => setTimeout(() => { for (const end = Date.now() + 2000; Date.now() < end; ); })</script>`,
    ),
  });
  const at = (path, as = 'joanna', more = {}) => ({ signedIn: { url: url + path, as }, ...more });
  const probes = {
    account: at('/account'),
    sso: at('/sso'),
    bare: at('/bare'),
    flaky: at('/flaky'),
    public: at('/public'),
    busy: at('/busy', 'joanna', { timeoutMs: 20_000 }),
    other: at('/account', 'ann', { timeoutMs: 4000 }),
  };
  const options = {
    settings: { browser: { origins: [url] } },
    frontmatter: 'hooks: { beforeEach: [{ id: login, function: logIn }] }',
    files: {
      'host.mjs': `import { sessionPage } from 'readyproof'; export const logIn = ({ session }) => sessionPage(session).goto('${url}/login');`,
    },
  };
  assert.deepEqual(await outcomes(t, probes, options), {
    account: 'ready',
    sso: 'ready',
    bare: 'ready',
    flaky: 'the same check could not be tried in an anonymous context',
    public: 'an anonymous visitor passes it too; look for text that only this account sees',
    busy: 'an anonymous visitor passes it too; look for text that only this account sees',
    other: 'the page did not name the account; check the login',
  });
});
