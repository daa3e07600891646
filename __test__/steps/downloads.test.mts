import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { browser, openPage, site } from '../support/site.mts';

const ZIP = `import sys, zipfile
with zipfile.ZipFile(sys.stdout.buffer, "w") as archive:
    archive.writestr("notes.txt", "Hello")
    archive.writestr("people.bin", b"\\0Ann")`;

test('a text is not absent from a ZIP that has an entry which cannot be read as text', async (t) => {
  const { url } = await site(t, {
    '/': '<a href=/all.zip download>Export</a>',
    '/all.zip': (_, response) => void response.write(execFileSync('python3', ['-c', ZIP])),
  });
  const page = await openPage(t, browser(t));
  await page.goto(url);
  await page.click('link "Export"');
  await page.expect({ download: 'all.zip', text: 'Hello' });
  await page.expect({ download: 'all.zip', entry: 'notes.txt', absent: 'Ann' });
  await assert.rejects(page.expect({ download: 'all.zip', absent: 'Ann' }), /"people.bin", which is not text/);
});
