import assert from 'node:assert/strict';
import { test } from 'node:test';
import { account, anApp, aNeedsProject, BRIEFLY, needing } from '../support/needs.mts';

/** The status of a scenario for each of the needs. */
async function verifyEach(t, app, needs) {
  const scenarios = Object.fromEntries(Object.keys(needs).map((name) => [name, needing(name)]));
  return (await aNeedsProject(t, app, needs, scenarios)).verify();
}

test('an answer that is cut, or is not of the expected form, shows no absence', async (t) => {
  const gone = { short: '{}', long: `"${'x '.repeat(1 << 19)}"`, html: '<h1>Sign in</h1>' };
  const app = await anApp(t);
  app.intercept.GET = (_, response, name) =>
    app.users.has(name) ? undefined : (response.writeHead(200), gone[name.split('-')[0]]);
  const seenBy = (answer, more) => ({
    ...account,
    ...BRIEFLY,
    values: { name: `${answer}-\${unique}` },
    exists: { http: { ...account.exists.http, ...more } },
  });
  const node = (script) => [process.execPath, '-e', script];
  const printed = {
    ...BRIEFLY,
    create: { command: node("fs.writeFileSync('made', '')") },
    exists: {
      command: { run: node("console.log(fs.existsSync('made') ? 'here' : 'x '.repeat(5e6))"), contains: 'here' },
    },
    remove: { command: node("fs.rmSync('made')") },
  };
  const { whole, html, ...cut } = await verifyEach(t, app, {
    whole: seenBy('short', { save: { id: '/id' } }),
    html: seenBy('html', { save: { id: '/id' } }),
    sought: seenBy('long', { contains: 'id' }),
    kept: seenBy('long', { save: { id: '"id":(\\d+)' } }),
    printed,
  });
  assert.equal(whole, 'observed-ready');
  assert.match(html, /^blocked.*cannot be seen to be gone.*not JSON/);
  assert.equal(Object.keys(cut).length, 3);
  for (const said of Object.values(cut)) assert.match(said, /^blocked.*cannot be seen to be gone.*all that is read/);
});

test('a need is gone only once no step of `exists` finds its data', async (t) => {
  const user = (method, name) => ({ http: { by: 'admin', method, url: `/user?name=\${self.${name}}`, json: {} } });
  const seen = (name) => ({ http: { ...user('GET', name).http, json: null } });
  const pair = (...removed) => ({
    ...BRIEFLY,
    needs: ['admin'],
    values: { first: 'a-${unique}', second: 'b-${unique}' },
    create: [user('POST', 'first'), user('POST', 'second')],
    // The home page is none of its data, and stays.
    exists: [{ http: '/' }, seen('first'), seen('second'), { http: '/' }],
    remove: removed.map((name) => user('DELETE', name)),
  });
  const needs = { both: pair('first', 'second'), first: pair('first'), second: pair('second') };
  const said = await verifyEach(t, await anApp(t), needs);
  assert.equal(said.both, 'observed-ready');
  assert.match(said.first, /^blocked.*step 3 .* still holds after its removal/);
  assert.match(said.second, /^blocked.*step 2 .* still holds after its removal/);
});
