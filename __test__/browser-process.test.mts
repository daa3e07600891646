import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { executeCatalog, sessionPage } from 'readyproof';
import { folder } from './support/files.mts';
import { browserOf, eventually, livingProcesses, runProgram, startProgram } from './support/processes.mts';
import { aborted, aTest, hooks, statuses } from './support/scripted.mts';
import { browser, openPage } from './support/site.mts';

const deadline = { timeout: 60_000 };
const linuxOnly = { skip: process.platform !== 'linux' && 'reads /proc' };
const membersOf = (group) => livingProcesses().filter((each) => each.group === group);
const isGone = ({ group, profile }) => membersOf(group).length === 0 && !existsSync(profile);

for (const signal of ['SIGKILL', 'SIGSTOP']) {
  test(`a browser that gets ${signal} blocks its attempt, and the next gets a new one`, deadline, async (t) => {
    const browsers = [];
    async function execute({ session, testId }, options) {
      await sessionPage(session).url();
      browsers.push(browserOf(process.pid));
      if (testId === 'a') {
        process.kill(-browsers[0].group, signal);
        // The steps have ten minutes, and never touch the page again.
        await aborted(options.signal);
      }
      return { status: 'passed' };
    }
    let cleanups = 0;
    const catalog = { hooks: { afterEach: hooks('down') }, tests: [aTest('a'), aTest('b')] };
    const report = await executeCatalog(catalog, browser(t, { execute }), { functions: { down: () => cleanups++ } });
    assert.deepEqual(
      [statuses(report), report.tests[0].attempts[0].code, cleanups],
      [['blocked', 'passed'], 'BROWSER_LOST', 2],
    );
    assert.notEqual(browsers[0].profile, browsers[1].profile);
    await eventually(t, () => isGone(browsers[0]));
  });
}

test('a page that hangs or crashes blocks only its own attempt', deadline, async (t) => {
  async function execute({ session, testId }, { signal }) {
    const page = sessionPage(session);
    await page.url();
    if (testId === 'hangs') await page.evaluate('for (;;);', { timeoutMs: 300 });
    if (testId === 'crashes') {
      const renderers = membersOf(browserOf(process.pid).group).filter(({ args }) => args.includes('--type=renderer'));
      for (const { pid } of renderers) process.kill(pid, 'SIGKILL');
      await aborted(signal);
    }
    return { status: 'passed' };
  }
  const report = await executeCatalog(
    { tests: ['crashes', 'hangs', 'works'].map((id) => aTest(id)) },
    browser(t, { execute }),
  );
  assert.deepEqual(
    report.tests.map(({ attempts }) => attempts[0].code),
    ['PAGE_CRASHED', 'EXECUTE_FAILED', undefined],
  );
});

test('nothing starts before the first context, and `close` leaves nothing', deadline, async (t) => {
  const runtime = browser(t);
  assert.equal(browserOf(process.pid), undefined);
  const page = await openPage(t, runtime);
  const started = browserOf(process.pid);
  await runtime.close();
  assert.equal(existsSync(started.profile), false);
  await assert.rejects(page.url(), { code: 'CONTEXT_CLOSED' });
  await eventually(t, () => isGone(started));
});

const ENDINGS = {
  'exits without closing it': (node) => node.stdin.end(),
  'is killed': (node) => node.kill('SIGKILL'),
  'is killed while it hangs': (node, { group }) => (process.kill(-group, 'SIGSTOP'), node.kill('SIGKILL')),
};
for (const [name, end] of Object.entries(ENDINGS)) {
  test(`the browser and its profile go when Node ${name}`, deadline, async (t) => {
    const node = startProgram(`
      import { chromiumRuntime, sessionPage } from 'readyproof';
      console.log(await sessionPage((await chromiumRuntime().openContext()).session).url());
      process.stdin.resume();`);
    t.after(() => node.kill('SIGKILL'));
    await once(node.stdout, 'data');
    const started = browserOf(node.pid);
    assert.ok(membersOf(started.group).length > 2);
    end(node, started);
    await once(node, 'exit');
    await eventually(t, () => isGone(started));
  });
}

function listeningPorts(pid) {
  const link = (fd) => (existsSync(`/proc/${pid}/fd/${fd}`) ? readlinkSync(`/proc/${pid}/fd/${fd}`) : '');
  const sockets = new Set(readdirSync(`/proc/${pid}/fd`).map(link));
  const tables = ['tcp', 'tcp6'].map((name) => `/proc/net/${name}`).filter(existsSync);
  const rows = tables.flatMap((table) => readFileSync(table, 'utf8').split('\n')).map((row) => row.trim().split(/\s+/));
  const listening = rows.filter((row) => row[3] === '0A' && sockets.has(`socket:[${row[9]}]`));
  return listening.map((row) => parseInt(row[1].split(':')[1], 16));
}

test('no port leads to the browser, its profile is private, and our own listener never loads', linuxOnly, async (t) => {
  const page = await openPage(t, browser(t));
  await page.url();
  const { group, profile } = browserOf(process.pid);
  assert.deepEqual(
    membersOf(group).flatMap(({ pid }) => listeningPorts(pid)),
    [],
  );
  assert.equal(statSync(profile).mode & 0o777, 0o700);

  const ours = listeningPorts(process.pid);
  assert.ok(ours.length > 0);
  for (const port of ours) {
    await assert.rejects(fetch(`http://127.0.0.1:${port}/json/version`));
    await assert.rejects(page.goto(`http://localhost:${port}/`), { code: 'NAVIGATION_REFUSED' });
  }
});

test('the browser is found by option, then variable, then PATH, then in Playwright’s cache', async (t) => {
  const cached = [
    'chromium-1300/chrome-linux64/chrome',
    'chromium_headless_shell-999/chrome-linux/headless_shell',
    'chromium_headless_shell-1200/chrome-headless-shell-linux64/chrome-headless-shell',
  ].map((path) => `cache/${path}`);
  const names = ['by-option', 'by-variable', 'chromium', 'chromium-headless-shell', ...cached];
  const bin = folder(t, Object.fromEntries(names.map((name) => [name, `#!/bin/sh\necho "I am ${name}." >&2`])));
  for (const name of names) chmodSync(join(bin, name), 0o755);
  async function launch(options, env) {
    const { stdout } = await runProgram(
      `import { chromiumRuntime, executeCatalog } from 'readyproof';
      const runtime = chromiumRuntime({ ...${JSON.stringify(options)}, execute() {} });
      const { tests } = await executeCatalog({ tests: [${JSON.stringify(aTest('a'))}] }, runtime, { onError: ({ message }) => console.log(message) });
      console.log(tests[0].attempts[0].code);`,
      { env: { PATH: bin, HOME: bin, READYPROOF_CHROMIUM: '', PLAYWRIGHT_BROWSERS_PATH: '', ...env } },
    );
    return stdout;
  }
  const variable = { READYPROOF_CHROMIUM: join(bin, 'by-variable') };
  assert.match(
    await launch({ executablePath: join(bin, 'by-option') }, variable),
    /I am by-option\.\nBROWSER_LAUNCH_FAILED/,
  );
  assert.match(await launch({}, variable), /I am by-variable\./);
  assert.match(await launch({}), /I am chromium-headless-shell\./);
  assert.match(await launch({ executablePath: join(bin, 'absent') }), /`executablePath` names .*\nBROWSER_NOT_FOUND/);
  assert.match(await launch({ headed: true }, { DISPLAY: ':1' }), /I am chromium\./);

  // These are found whatever the environment says.
  if (process.platform === 'darwin' || existsSync('/snap/bin/chromium')) return;
  const stub = folder(t, { 'chromium-browser': '#!/bin/sh\nexec /snap/bin/chromium "$@"' });
  chmodSync(join(stub, 'chromium-browser'), 0o755);
  assert.match(await launch({}, { PATH: stub }), /no Chromium is on PATH.*\nBROWSER_NOT_FOUND/);
  assert.match(await launch({}, { PATH: stub, PLAYWRIGHT_BROWSERS_PATH: join(bin, 'cache') }), /I am .*shell-1200/);
});
