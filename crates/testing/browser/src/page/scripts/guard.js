// A page can move the focus or the element between our look and the input. The guard stops input that is
// about to land elsewhere, and Rust then tries again.

let guarded = null;

// In a sandboxed frame that may run no scripts, no listener or timer of ours runs either.
function runsListeners() {
  let hasRun = false;
  const target = new EventTarget();
  target.addEventListener('check', () => (hasRun = true));
  target.dispatchEvent(new Event('check'));
  return hasRun;
}

// Input has landed once the last of `types` has reached one of `targets`.
function guard(targets, types) {
  endGuard();
  if (!runsListeners()) return;
  const state = { targets, last: types.at(-1), reached: [], listening: new AbortController() };
  guarded = state;
  // A listener outside a closed shadow root is told only of its host.
  const hosts = targets.flatMap((target) => [...lineage(target)].filter((each) => closedRoots?.has(each)));
  function inspect(event) {
    if (!event.isTrusted || state.reached.includes(state.last)) return;
    const isOnTarget = event.composedPath().some((node) => targets.includes(node) || hosts.includes(node));
    if (isOnTarget) state.reached.push(event.type);
    else if (state.reached.length === 0 || event.type === state.last) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  }
  for (const type of types) addEventListener(type, inspect, { capture: true, signal: state.listening.signal });
}

function endGuard() {
  const state = guarded;
  guarded = null;
  state?.listening.abort();
  return state;
}

// Resolves in the page's next task, by when it has handled the input and submitted any form.
// A message, unlike a timer, still arrives in a page that fakes its clock.
async function nextTask() {
  if (!runsListeners()) return;
  await new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(0);
  });
  forgetMemos();
}

// Resolves once the page has been drawn, or after a while if it is not being drawn.
async function nextFrame() {
  if (!runsListeners()) return;
  await new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, 100)));
  await nextTask();
}

async function hasClickLanded() {
  const state = endGuard();
  // A menu that opens on the press covers or removes its button before there can be a click.
  const isGone = (target) => !target.isConnected || !pointOn(target);
  const hasLanded =
    !state || state.reached.includes(state.last) || (state.reached.length > 0 && isGone(state.targets[0]));
  await nextTask();
  return hasLanded;
}
