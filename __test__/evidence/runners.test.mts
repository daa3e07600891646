// Real test runners, confined, that report in JUnit XML.
import assert from 'node:assert/strict';
import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { addon } from '../../tooling/core/addon.mts';
import { CHECKOUT } from '../support/cli.mts';
import { paymentCase } from '../support/evidence.mts';
import { pythonWith } from '../support/python.mts';
import { site } from '../support/site.mts';

const onLinux = { skip: process.platform !== 'linux' };

/** The original's page says "refused", and the mutant's "accepted". */
async function caseOf(t, artifact, source, command) {
  const payment = await paymentCase(t);
  const [shop, mutant] = [await site(t, { '/': '<h1>refused</h1>' }), await site(t, { '/': '<h1>accepted</h1>' })];
  Object.assign(payment.env, { SHOP_URL: shop.url, MUTANT_URL: mutant.url });
  payment.write(artifact, source);
  payment.change('policy.json', ({ grants }) => (grants[0].origins = [shop.url, mutant.url]));
  payment.change('task.json', (task) => (task.artifact = artifact));
  payment.change('configuration.json', (configuration) => {
    configuration.command = command;
    configuration.security.command = ['node', 'scan.mjs', artifact];
  });
  return payment;
}

async function assertPasses(payment, tests) {
  const { code, result, log, error } = await payment.run();
  assert.equal(code, 0, error?.message ?? readFileSync(log, 'utf8'));
  assert.equal(result.evaluation.tests_executed, tests);
}

test('pytest, in a virtual environment', onLinux, async (t) => {
  const source = `import os, urllib.request, pytest
@pytest.fixture
def page():
    text = urllib.request.urlopen(os.environ["SHOP_URL"]).read().decode()
    return text
def test_refused(page):
    assert "refused" in page
def test_scratch(tmp_path):
    (tmp_path / "note").write_text("x")
@pytest.mark.skip
def test_later():
    pass
`;
  const payment = await caseOf(t, 'test_shop.py', source, ['venv/bin/pytest', '--junitxml=${READYPROOF_RESULT_FILE}']);
  await pythonWith(payment.root, 'pytest');
  payment.write('conftest.py', 'raise SystemExit("this file is not among the inputs")');
  await assertPasses(payment, 2);

  payment.edit('test_shop.py', 'return text', 'return text[text.index("refused"):]');
  const { evaluation } = (await payment.run('--run-id', 'RUN-2')).result;
  assert.deepEqual([evaluation.original_pass, evaluation.mutant_killed], [true, false], 'an error is no kill');
});

test('Playwright Test, with Chromium', onLinux, async (t) => {
  const chromium = addon.findChromium();
  const source = `import { expect, test } from '@playwright/test';
    test.use({ launchOptions: { executablePath: ${JSON.stringify(chromium)} } });
    test('refused', async ({ page }) => {
      await page.goto(process.env.SHOP_URL);
      expect(await page.textContent('h1')).toBe('refused');
    });
    test.skip('later', () => {});`;
  const payment = await caseOf(t, 'shop.spec.mjs', source, ['npx', 'playwright', 'test', '--reporter=junit']);
  rmSync(join(payment.root, 'node_modules'), { recursive: true });
  symlinkSync(join(CHECKOUT, 'node_modules'), join(payment.root, 'node_modules'));
  payment.change('policy.json', ({ grants }) => (grants[0].paths = [join(chromium, '..')]));
  await assertPasses(payment, 1);
});

test('a result file that is a link is not followed', onLinux, async (t) => {
  const payment = await paymentCase(t);
  payment.write('outside.xml', '<testsuite><testcase name="a"/></testsuite>');
  const command = ['ln', '-s', join(payment.root, 'outside.xml'), '${READYPROOF_RESULT_FILE}'];
  payment.change('configuration.json', (configuration) => (configuration.command = ['sh', '-c', command.join(' ')]));
  assert.equal((await payment.run()).result.evaluation.tests_executed, 0);
});
