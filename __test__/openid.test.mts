import assert from 'node:assert/strict';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import Provider from 'oidc-provider';
import { outcomes } from './support/probes.mts';
import { browser, openPage, site } from './support/site.mts';

/** An application on `127.0.0.1` that signs people in with the code flow, at a provider on `localhost`. */
async function applicationAndProvider(t) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const issuer = `http://localhost:${server.address().port}`;
  const verifier = randomUUID() + randomUUID();
  const accounts = new Map();
  const client = () => ({ client_id: 'app', redirect_uri: `${app.url}/callback` });

  const app = await site(t, {
    '/account'({ headers }, response) {
      if (accounts.has(headers.cookie)) return `<h1>Welcome, ${accounts.get(headers.cookie)}</h1>`;
      const challenge = createHash('sha256').update(verifier).digest('base64url');
      const query = {
        response_type: 'code',
        scope: 'openid',
        code_challenge: challenge,
        code_challenge_method: 'S256',
      };
      response.writeHead(302, { location: `${issuer}/auth?${new URLSearchParams({ ...client(), ...query })}` });
    },
    async '/callback'({ url }, response) {
      const code = new URL(url, app.url).searchParams.get('code');
      const body = new URLSearchParams({
        ...client(),
        grant_type: 'authorization_code',
        code,
        code_verifier: verifier,
      });
      const { id_token: token } = await (await fetch(`${issuer}/token`, { method: 'POST', body })).json();
      const cookie = `session=${randomUUID()}`;
      accounts.set(cookie, JSON.parse(Buffer.from(token.split('.')[1], 'base64url')).sub);
      response.writeHead(302, { location: '/account', 'set-cookie': `${cookie}; HttpOnly; SameSite=Lax` });
    },
  });
  const clients = [{ client_id: 'app', redirect_uris: [client().redirect_uri], token_endpoint_auth_method: 'none' }];
  server.on('request', new Provider(issuer, { clients }).callback());
  return { app: app.url, issuer };
}

const HOST = `import { sessionPage } from 'readyproof';
export async function login({ session }) {
  const page = sessionPage(session);
  await page.goto(process.env.APP + '/account');
  await page.fill('[name=login]', 'grace');
  await page.fill('[name=password]', 'any');
  await page.click('[type=submit]');
  await page.waitForText('Authorize');
  await page.click('[type=submit]');
  await page.waitForUrl('/account');
}`;

test('a sign-in through an OpenID provider is observed, for that account only', async (t) => {
  const { app, issuer } = await applicationAndProvider(t);
  const as = (name) => ({ signedIn: { url: `${app}/account`, as: name } });
  const seen = await outcomes(
    t,
    { grace: as('grace'), ada: { ...as('ada'), timeoutMs: 1000 } },
    {
      settings: { browser: { origins: [app, issuer] } },
      env: { APP: app },
      frontmatter: 'executor: browser\nhooks: { beforeEach: [{ id: login, function: login }] }',
      files: { 'host.mjs': HOST },
      binding: { kind: 'authentication', hook: { id: 'login', phase: 'beforeEach' } },
    },
  );
  assert.equal(seen.grace, 'ready');
  assert.notEqual(seen.ada, 'ready');
});

test('a provider that is not listed is refused by name', async (t) => {
  const { app, issuer } = await applicationAndProvider(t);
  const page = await openPage(t, browser(t, { origins: [app] }));
  await assert.rejects(page.goto(`${app}/account`), { code: 'NAVIGATION_REFUSED', message: new RegExp(issuer) });
});
