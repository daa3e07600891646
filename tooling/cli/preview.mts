// What a person is shown before they approve.
import type { BatchStatus, Preview } from '../project/contracts.mts';
import type { Line } from './output.mts';

const rows = (label: string, values: string[]): string[][] =>
  values.map((value, index) => [index === 0 ? label : '', value]);
const numbered = (entries: string[]): string[] => entries.map((entry, index) => `${index + 1}. ${entry}`);

export function previewLines({ name, review, changes }: BatchStatus, preview: Preview): Line[] {
  const { target, environment, files, variables, secrets, origins, browser, worker, gate, scenarios } = preview;
  const { testIds, baseUrlPattern } = preview.toApprove;
  const shown = scenarios.filter(({ testId }) => testIds.includes(testId));
  const unchanged = scenarios.length - shown.length;
  const values = Object.entries(variables).map(([variable, value]) => `${variable}=${value ?? '(not set)'}`);
  const handovers = secrets.map(({ to, variables: names }) => `${to} gets ${names?.join(', ') ?? 'every variable'}`);
  return [
    `Batch ${name} of ${target} in ${environment}, review ${review.reviewId}`,
    '',
    [
      ...rows('Changed', changes),
      ...rows('Base URL', preview.baseUrl ? [preview.baseUrl] : []),
      ...rows('Also approves', baseUrlPattern ? [`every base URL that matches ${baseUrlPattern}`] : []),
      ...rows('Loads', files),
      ...rows('Variables', values),
      ...rows('Secrets', handovers),
      ...rows('Browser', browser ? [browser] : []),
      ...rows('Browser sandbox', preview.isSandboxOff ? ['off'] : []),
      ...rows(
        'Trusts',
        preview.authorities.map((digest) => `the authority with SHA-256 ${digest}`),
      ),
      ...rows('Browser reaches', origins ?? []),
      ...rows('Worker', worker ? [JSON.stringify(worker.command) + (worker.cwd ? ` in ${worker.cwd}` : '')] : []),
      ...rows('Gated by', gate ? [gate.policy] : []),
    ],
    ...Object.entries(preview.needs).flatMap(([need, steps]) => ['', `Need ${need}`, steps.map((step) => [step])]),
    ...shown.flatMap(scenarioLines),
    ...(unchanged > 0 ? ['', `Unchanged and still approved, so not shown: ${unchanged} of ${scenarios.length}.`] : []),
    '',
  ];
}

function scenarioLines(scenario: Preview['scenarios'][number]): Line[] {
  return [
    '',
    `Scenario ${scenario.testId}`,
    [
      ...rows('Needs', scenario.needs.length > 0 ? [scenario.needs.join(', ')] : []),
      ...rows('Instructions', scenario.instructions),
      ...rows('Prerequisites', scenario.prerequisites),
      ...rows('Steps', numbered(scenario.steps)),
      ...rows('Expectations', numbered(scenario.expectations)),
      ...rows('Hooks', scenario.hooks),
      ...rows('Probes', scenario.probes),
      ...rows('Results go to', scenario.destinations),
    ],
  ];
}
