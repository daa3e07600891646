import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { outcomes, status } from '../support/probes.mts';
import { redirectTo, site } from '../support/site.mts';

const ACCOUNT = '<p>Signed in as Ada.</p>';
const SIGN_IN = '<form><input name=user><input type=password><button>Sign in</button></form>';
const READY = /^ready$/;
const NOT_SHOWN = /^the page did not show the account/;
const PASSWORD = /^the page asks for a password/;
const SECOND_FACTOR = /^the page asks for a second factor/;
// On a busy machine, the page may have signed out before the first look.
const MOMENTARY = /only for a moment|^the page (asks for a password|did not show)/;
const PUBLIC = /^an anonymous visitor passes it too/;

const later = (delay, script) => `<script>setTimeout(() => { ${script} }, ${delay})</script>`;
const drawing = (html) => `document.body.innerHTML = '${html}'`;

/** A row is the outcome, the page for a signed-in visitor, the page for anyone else, and more settings of the probe. */
async function check(t, rows, routes = {}) {
  const names = Object.keys(rows);
  const pages = names.map((name, index) => {
    const [, own, anonymous = '<p>Please sign in.</p>'] = rows[name];
    function route(request, response) {
      const page = request.headers.cookie ? own : anonymous;
      return typeof page === 'function' ? page(request, response) : `<!doctype html>${page}`;
    }
    return [`/${index}`, route];
  });
  const { url } = await site(t, {
    '/start': status(200, 'Started', { 'set-cookie': 'user=ada' }),
    '/login': SIGN_IN,
    ...Object.fromEntries(pages),
    ...routes,
  });
  const probes = names.map((name, index) => {
    const [expected, , , { timeoutMs, ...more } = {}] = rows[name];
    // What is to pass gets time to spare. What is to fail would use all that it gets.
    const limit = timeoutMs ?? (expected === READY ? 10_000 : 300);
    return [`p${index}`, { signedIn: { url: `${url}/${index}`, as: 'ada', ...more }, timeoutMs: limit }];
  });
  const seen = await outcomes(t, Object.fromEntries(probes), {
    workers: 6,
    settings: { browser: { origins: [url] } },
    frontmatter: 'timeoutMs: 90000\nhooks: { beforeEach: [{ id: login, function: logIn }] }',
    files: {
      'host.mjs': `import { sessionPage } from 'readyproof';
        export const logIn = ({ session }) => sessionPage(session).goto('${url}/start');`,
    },
  });
  const wrong = names.map((name, index) => [name, seen[`p${index}`]]).filter(([name, got]) => !rows[name][0].test(got));
  assert.deepEqual(Object.fromEntries(wrong), {});
}

test('it passes on the pages that signed-in people get', async (t) => {
  const elsewhere = await site(t);
  const changePassword = '<form><input type=password><input type=password><button>Apply</button></form>';
  const deleteAccount = '<form><input type=password><button>Delete my account</button></form>';
  await check(
    t,
    {
      plain: [READY, ACCOUNT, redirectTo('/login')],
      'others go to a sign-in service': [READY, ACCOUNT, redirectTo(elsewhere.url)],
      'others get an empty 401': [READY, ACCOUNT, status(401)],
      'others are asked for Basic credentials': [READY, ACCOUNT, status(401, 'No', { 'www-authenticate': 'Basic' })],
      'others get a 404': [READY, ACCOUNT, status(404, 'No such page')],
      'it leads to a dashboard': [READY, redirectTo('/admin/auth/user/')],
      'it draws itself from an API': [READY, ...Array(2).fill('<body><script src=/app.js></script>')],
      'it polls for ever': [READY, `${ACCOUNT}<script>setInterval(() => fetch('/ping'), 200)</script>`],
      'it has settings': [READY, `<h1>Settings</h1>${ACCOUNT}<h2>Two-factor</h2>${changePassword}${deleteAccount}`],
      'it masks a key': [READY, `${ACCOUNT}<input type=password readonly>`],
      'it keeps a closed sign-in dialog': [READY, `${ACCOUNT}<dialog>${SIGN_IN}</dialog>`],
      'it is a component': [READY, '<div><template shadowrootmode=open>Hello, <slot></slot></template>a&shy;da</div>'],
      'it has to be scrolled to': [
        READY,
        `<div style="height:50px;overflow:auto;margin-top:3000px"><p style="margin-top:900px">ada</div>`,
      ],
      'it is white on a picture': [
        READY,
        '<div style="position:absolute;inset:0;background:navy"></div><p style="position:relative;color:white">ada',
      ],
      'it is in the selector': [READY, '<header>ada</header>', '<p>By ada</p>', { selector: 'header' }],
    },
    {
      '/admin/auth/user/': ACCOUNT,
      '/me': (request, response) => (request.headers.cookie ? 'ada' : status(401, 'No')(request, response)),
      '/app.js': `fetch('/me').then(async (me) => (document.body.innerText = me.ok ? await me.text() : 'Welcome'))`,
    },
  );
});

// The rules about words have a table in Rust. These rows show that a real page gives them what they read.
test('it fails on a page that only mentions the account', async (t) => {
  await check(
    t,
    {
      403: [/status was 403/, status(403, ACCOUNT)],
      500: [/status was 500/, status(500, ACCOUNT)],
      'the form again': [PASSWORD, '<p>Falsches Kennwort für ada</p><form><input><input type=password></form>'],
      'the form without a form element': [PASSWORD, '<p>Welcome back, ada</p><input type=password>'],
      'the form in a frame': [PASSWORD, '<p>Hello, ada</p><iframe src=/login></iframe>'],
      'the first of two forms': [/heading/, '<h1>Sign in</h1><p>Is that you, ada?</p><form><input></form>'],
      'a few digits': [SECOND_FACTOR, '<p>Bitte bestätigen, ada</p><input inputmode=numeric maxlength=6>'],
      'a one-time code': [SECOND_FACTOR, '<p>ada</p><input autocomplete=one-time-code>'],
      'boxes for a code': [SECOND_FACTOR, `<p>ada</p>${'<input maxlength=1>'.repeat(6)}`],
      'a step with a name of its own': [/a step of signing in/, redirectTo('/session/challenge')],
    },
    {
      '/session/challenge': '<p>Einen Moment, ada</p>',
    },
  );
});

test('it fails on text that nobody can see', async (t) => {
  const STYLES = [
    'opacity:0',
    'color:transparent',
    'color:white',
    'font-size:0',
    'position:absolute;left:-9999px',
    'position:fixed;top:110vh',
    'position:absolute;width:1px;height:1px;overflow:hidden',
    'position:absolute;clip:rect(0 0 0 0)',
    'clip-path:inset(50%)',
    'height:0;overflow:hidden',
    'transform:scale(0)',
    'text-indent:-9999px',
  ];
  await check(t, {
    ...Object.fromEntries(STYLES.map((style) => [style, [NOT_SHOWN, `Welcome<div style="${style}"><b>ada</b></div>`]])),
    'closed details': [NOT_SHOWN, '<details><summary>More</summary>ada</details>'],
    'an option that is not chosen': [NOT_SHOWN, '<select><option>Nobody<option>ada</select>'],
    'under a loading screen': [NOT_SHOWN, `${ACCOUNT}<div style="position:fixed;inset:0;background:grey"></div>`],
  });
});

test('it fails on a page that signs out a moment later', async (t) => {
  const signOut = "location = '/login'";
  await check(
    t,
    {
      'by a timer': [MOMENTARY, ACCOUNT + later(1200, signOut)],
      'in place': [MOMENTARY, ACCOUNT + later(1200, drawing('Welcome'))],
      'by a refresh': [MOMENTARY, `<meta http-equiv=refresh content="1;url=/login">${ACCOUNT}`],
      'by a header': [MOMENTARY, status(200, ACCOUNT, { refresh: '1;url=/login' })],
      'once its server answers': [MOMENTARY, `${ACCOUNT}<script>fetch('/slow').then(() => { ${signOut} })</script>`],
      'once its server says so': [
        MOMENTARY,
        `${ACCOUNT}<script>new EventSource('/slow').onerror = () => { ${signOut} }</script>`,
      ],
    },
    { '/slow': () => setTimeout(1200, 'No') },
  );
});

test('an anonymous visit must see a page, and no account on it', async (t) => {
  const nothing = (why) => new RegExp(`^an anonymous visit showed nothing.*${why}`);
  const spin = 'for (const end = Date.now() + 2000; Date.now() < end; );';
  let visits = 0;
  await check(
    t,
    {
      public: [PUBLIC, ACCOUNT, ACCOUNT],
      'public, once it has drawn': [PUBLIC, ACCOUNT, `<h1>Shop</h1>${later(1200, drawing('ada'))}`],
      'public, once its server answers': [
        PUBLIC,
        ACCOUNT,
        `<h1>Shop</h1><script>fetch('/slow').then(() => { ${drawing('ada')} })</script>`,
      ],
      'public, and too busy to be read': [PUBLIC, ACCOUNT, ACCOUNT + later(0, spin), { timeoutMs: 20_000 }],
      'public, after one 429': [
        PUBLIC,
        ACCOUNT,
        (...exchange) => (visits++ === 0 ? status(429, 'Slow down')(...exchange) : ACCOUNT),
        { timeoutMs: 20_000 },
      ],
      429: [nothing('429'), ACCOUNT, status(429, 'Slow down')],
      'an empty 503': [nothing('503'), ACCOUNT, status(503)],
      'no answer': [nothing('did not load'), ACCOUNT, (request) => void request.socket.destroy()],
      blank: [nothing('drew nothing'), ACCOUNT, '<div id=root></div>'],
      loading: [nothing('drew nothing'), ACCOUNT, '<h1>Shop</h1><p>Loading your orders…</p>'],
      'its API is down': [
        nothing('a request'),
        `${ACCOUNT}<script>fetch('/stats')</script>`,
        `<h1>Shop</h1><script>fetch('/down')</script>`,
      ],
      'its API never answers': [nothing('still waited'), ACCOUNT, `<h1>Shop</h1><script>fetch('/never')</script>`],
    },
    {
      '/slow': () => setTimeout(1200, 'ada'),
      '/down': status(503, 'Down'),
      '/stats': status(503, 'Down'),
      '/never': () => new Promise(() => {}),
    },
  );
});
