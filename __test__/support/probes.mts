// Projects with one scenario for each ready-made probe.
import assert from 'node:assert/strict';
import { aProject, aScenario, scenarioFile } from './cli.mts';
import { SECRET } from './scripted.mts';

/** Verifies them. Gives each one's first reason, or `ready`. */
export async function outcomes(t, probes, { settings, env, frontmatter, files, binding, workers = 4 } = {}) {
  const ids = Object.keys(probes);
  const scenarios = ids.map((id) => aScenario(id, {}, { probe: probes[id], ...binding }));
  const project = aProject(
    t,
    { scenarios, ...settings },
    { ...Object.fromEntries(ids.map((id) => [`scenarios/${id}.md`, scenarioFile(frontmatter)])), ...files },
  );
  Object.assign(project.env, env);
  await project.approve();
  const review = await project.json('verify', '--workers', String(workers));
  assert.ok(!JSON.stringify(review).includes(SECRET));
  return Object.fromEntries(
    review.scenarios.map(({ testId, reasons }) => [
      testId,
      reasons[0]?.message.replace(/^.*(did not pass:|teardown, but) (after \d+ ms, )?/, '') ?? 'ready',
    ]),
  );
}

export const status = (code, body, headers) => (_, response) => (response.writeHead(code, headers), body);
