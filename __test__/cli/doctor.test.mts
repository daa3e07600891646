import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { findChromium } from 'readyproof';
import { aProject, CHECKOUT } from '../support/cli.mts';
import { folder } from '../support/files.mts';
import { site } from '../support/site.mts';

const check = async (project, wanted) => (await project.json('doctor')).checks.find(({ name }) => name === wanted);

test('`doctor` reaches the base URL, and sends it no credentials', async (t) => {
  let status = 401;
  const sent = [];
  const { url } = await site(t, {
    '/': (request, response) => void (sent.push(request.headers.authorization), response.writeHead(status)),
  });
  const basicAuth = [{ origin: url, username: 'qa', password: '${GATE}' }];
  const project = aProject(t, { baseUrl: url, basicAuth });
  project.env = { GATE: 'open-sesame', READYPROOF_CHROMIUM: 'absent' };
  assert.deepEqual(await check(project, 'base URL'), { name: 'base URL', ok: true, detail: `${url}/ answers 401` });
  status = 503;
  const { ok, detail } = await check(project, 'base URL');
  assert.deepEqual([ok, sent], [false, [undefined, undefined]]);
  assert.match(detail, /the status was 503\. Start the application/);
});

test('`doctor` starts a browser that the project names, once that is approved', async (t) => {
  const project = aProject(t, { browser: { executablePath: './own' } }, { own: '#!/bin/sh\ntouch "$0.ran"\n' });
  chmodSync(join(project.root, 'own'), 0o755);
  await project.approve();
  assert.deepEqual([(await check(project, 'browser')).ok, existsSync(join(project.root, 'own.ran'))], [false, true]);
});

/** It answers each download that Playwright makes. Its browser hands over to the browser that the tests use. */
function browserArchive(t) {
  const script = `import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as archive:
    for system in ["linux64", "linux-arm64"]:
        entry = zipfile.ZipInfo(f"chrome-headless-shell-{system}/chrome-headless-shell")
        entry.external_attr = 0o100755 << 16
        archive.writestr(entry, sys.argv[2])
    archive.writestr("ffmpeg-linux", "")`;
  const path = join(folder(t), 'browser.zip');
  execFileSync('python3', ['-c', script, path, `#!/bin/sh\nexec '${findChromium()}' "$@"\n`]);
  return readFileSync(path);
}

function pathWithoutBrowser(t) {
  const links = folder(t);
  const taken = new Set();
  for (const place of process.env.PATH.split(delimiter).filter(existsSync)) {
    for (const name of readdirSync(place).filter((each) => !each.includes('chrom') && !taken.has(each))) {
      taken.add(name);
      symlinkSync(join(place, name), join(links, name));
    }
  }
  return links;
}

// Elsewhere a browser is found whatever the PATH is.
const skip = process.platform !== 'linux' || existsSync('/snap/bin/chromium');

test('the command that `doctor` gives installs a browser that then starts', { skip }, async (t) => {
  let archive;
  const serveArchive = (_, response) => void (archive ? response.end(archive) : response.writeHead(404));
  const mirror = await site(t, new Proxy({}, { get: () => serveArchive }));
  const project = aProject(t);
  // The project has the checkout's Playwright, which npx then looks for here.
  symlinkSync(join(CHECKOUT, 'node_modules/.bin'), join(project.root, 'node_modules/.bin'));
  project.env = {
    PATH: pathWithoutBrowser(t),
    READYPROOF_CHROMIUM: '',
    PLAYWRIGHT_BROWSERS_PATH: folder(t),
    PLAYWRIGHT_DOWNLOAD_HOST: mirror.url,
  };
  assert.match((await check(project, 'browser')).detail, /Run `npx readyproof install-browser`/);
  assert.match((await project.json('install-browser')).error.message, /the download failed/);
  assert.ok(mirror.hits.length > 0);

  archive = browserArchive(t);
  const { installed, path, code } = await project.json('install-browser');
  assert.deepEqual([code, installed, path.startsWith(project.env.PLAYWRIGHT_BROWSERS_PATH)], [0, true, true]);
  assert.match((await check(project, 'browser')).detail, /Chrome\/\d+ opens a page/);
  assert.equal((await project.json('install-browser')).installed, false);
});
