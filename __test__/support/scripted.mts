// Catalogs, requests and a host that records what it is asked to do.
import { inspectTestSupport, verifyTestSupport } from 'readyproof';

export const SECRET = 'canary-5ecret';

export const never = () => new Promise(() => {});
export const fail = () => {
  throw new Error(SECRET);
};

export function barrier() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

export const aborted = (signal) => new Promise((resolve) => signal.addEventListener('abort', resolve));

export const hooks = (...names) => names.map((name) => ({ id: name, function: name }));
export const aTest = (id, more = {}) => ({
  id,
  revision: '1',
  steps: ['Do it.'],
  expectations: ['It is done.'],
  ...more,
});
export const aBinding = (id, kind = 'action', more = {}) => ({ id, kind, mechanism: 'api', ...more });

export function aRequest(catalog, bindings = [aBinding('act')]) {
  const scenarios = catalog.tests.map(({ id, revision }) => ({
    testId: id,
    revision,
    bindings: structuredClone(bindings),
  }));
  return { target: 'app', revision: '1', environment: 'staging', catalog, scenarios };
}

/** Every name in `functions` is logged when called; its value, if any, is what the call then does. */
export function scriptedHost({ functions = {}, runtime = {}, probe = () => true } = {}) {
  const log = [];
  let contexts = 0;
  const logged =
    (label, behaviour) =>
    (...args) => {
      log.push(label(...args));
      return behaviour?.(...args);
    };
  const behaviour = {
    openContext: async () => ({ session: { contextId: `context-${++contexts}` }, fresh: true }),
    captureEvidence: async () => ({ mediaType: 'text/plain', bytes: Buffer.from('proof') }),
    execute: async () => ({ status: 'passed' }),
    ...runtime,
  };
  return {
    log,
    mechanisms: ['api'],
    functions: Object.fromEntries(Object.entries(functions).map(([name, does]) => [name, logged(() => name, does)])),
    probe: logged((_, binding) => `probe ${binding.id}`, probe),
    runtime: {
      id: 'scripted',
      capabilities: {
        executors: ['browser', 'api', 'cli'],
        isolatedContexts: true,
        instructionHooks: true,
        evidence: ['trace'],
      },
      openContext: logged(() => 'open', behaviour.openContext),
      closeContext: logged(() => 'close', behaviour.closeContext),
      runInstruction: logged((instruction) => `follow ${instruction}`, behaviour.runInstruction),
      captureEvidence: logged((_, kind) => `capture ${kind}`, behaviour.captureEvidence),
      execute: logged(({ testId }) => `execute ${testId}`, behaviour.execute),
    },
  };
}

export const approvalOf = (request, host) => ({
  reviewId: inspectTestSupport(request, host).reviewId,
  disposable: true,
  evidence: 'QA-7',
});
export const approveAndVerify = (request, host, options) =>
  verifyTestSupport(request, host, approvalOf(request, host), options);

export const statuses = (result) => (result.scenarios ?? result.tests).map(({ status }) => status);
export const reasonCodes = (review, index = 0) => review.scenarios[index].reasons.map(({ code }) => code);
