import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { aScenario, projectFile, scenarioFile } from '../support/cli.mts';
import { aChain, policyFile } from '../support/evidence.mts';
import { SECRET, statuses } from '../support/scripted.mts';
import { site } from '../support/site.mts';

const HOST = `
import { sessionPage } from 'readyproof';
const { APP, TOKEN } = process.env;
export const leak = () => { throw Object.assign(new Error(TOKEN, { cause: TOKEN }), { name: TOKEN, code: TOKEN }); };
export async function logIn({ session }) {
  await sessionPage(session).goto(APP + '/?token=' + TOKEN);
  return TOKEN;
}
export const probe = ({ testId }) => (testId === 'probe-gives' ? TOKEN : testId === 'probe-throws' ? leak() : true);`;
const WORKER = `
import { writeFileSync } from 'node:fs';
const { TOKEN, READYPROOF_RESULT_FILE, READYPROOF_TEST_ID } = process.env;
console.log('stdout', TOKEN);
console.error('stderr', TOKEN);
const report = { verdicts: [1, 2].map((expectation) => ({ expectation, passed: false })), summary: TOKEN };
writeFileSync(READYPROOF_RESULT_FILE, JSON.stringify(READYPROOF_TEST_ID === 'bad-report' ? { [TOKEN]: TOKEN, verdicts: TOKEN } : report));`;

const hook = (phase, name) => `hooks: { ${phase}: [{ id: h, function: ${name} }] }`;
const SCENARIOS = {
  cookie: [`executor: browser\nevidence: [screenshot]\n${hook('beforeEach', 'logIn')}`],
  summary: [],
  'bad-report': [],
  'set-up': [`executor: api\n${hook('beforeEach', 'leak')}`],
  cleanup: [`executor: api\n${hook('afterEach', 'leak')}`],
  'probe-gives': [],
  'probe-throws': [],
  http: [
    undefined,
    { http: { url: '${APP}/?t=${TOKEN}', headers: { a: '${TOKEN}' }, contains: '${TOKEN}!' }, timeoutMs: 300 },
  ],
  command: [undefined, { command: { run: ['node', 'worker.mjs'], exitCode: 7, once: true } }],
};

test('a secret that is planted everywhere reaches only the private log', async (t) => {
  const app = await site(t, {
    '/': (_, response) => (response.setHeader('set-cookie', `id=${SECRET}`), `<script>throw '${SECRET}'</script>`),
  });
  const settings = {
    identityEnv: ['APP'],
    worker: { command: ['node', 'worker.mjs'], env: ['APP', 'TOKEN'], verdicts: 'trusted' },
    scenarios: Object.entries(SCENARIOS).map(([id, [, probe]]) => aScenario(id, {}, { probe })),
  };
  const project = await aChain(t, {}, JSON.parse(projectFile(settings)));
  Object.assign(project.env, { APP: app.url, TOKEN: SECRET });
  mkdirSync(join(project.root, 'scenarios'));
  for (const [id, [frontmatter]] of Object.entries(SCENARIOS))
    project.write(`scenarios/${id}.md`, scenarioFile(frontmatter));
  project.write('host.mjs', HOST);
  project.write('worker.mjs', WORKER);
  project.write('policy.json', policyFile(1, 'run-scenario'));

  const verified = await project.approveAndVerify();
  assert.deepEqual(statuses(verified), [...Array(3).fill('observed-ready'), ...Array(6).fill('blocked')]);
  const outputs = [verified, await project.json('run')];
  for (const command of ['run', 'inspect', 'report']) outputs.push(await project.cli(command));
  const records = await project.open().records(project.trust);
  const exported = await project.open().export({ record_id: records[0].record_id, ...project.trust });
  outputs.push(
    records,
    exported
      .trim()
      .split('\n')
      .map((line) => atob(JSON.parse(line).payload)),
  );
  assert.ok(!JSON.stringify(outputs).includes(SECRET));

  const state = join(project.root, '.readyproof');
  const holders = readdirSync(state, { recursive: true }).filter(
    (name) => statSync(join(state, name)).isFile() && readFileSync(join(state, name)).includes(SECRET),
  );
  assert.deepEqual([...new Set(holders.map((name) => name.split('/')[0]))], ['logs']);
});
