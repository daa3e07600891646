// Many pages act on typing only after a pause, which a person makes and a replay would not. So the timers that a page
// sets while it is typed into are noted, and Rust waits for them before the next step.

const MAX_DEBOUNCE_MS = 1000;

// When each is due, by its id.
const debounces = new Map();
let unwatchTimers = null;

// A page that fakes its clock cannot change an event's.
const realTime = () => new Event('now').timeStamp;

function watchTimers() {
  if (unwatchTimers) return;
  const { setTimeout: set, clearTimeout: clear } = window;
  function noteSetting(target, self, given) {
    const [id, delay] = [Reflect.apply(target, self, given), Number(given[1]) || 0];
    if (delay > 0 && delay <= MAX_DEBOUNCE_MS) debounces.set(id, realTime() + delay);
    return id;
  }
  const noteClearing = (target, self, given) => (debounces.delete(given[0]), Reflect.apply(target, self, given));
  window.setTimeout = new Proxy(set, { apply: noteSetting });
  window.clearTimeout = new Proxy(clear, { apply: noteClearing });
  unwatchTimers = () => Object.assign(window, { setTimeout: set, clearTimeout: clear });
}

function stopWatchingTimers() {
  unwatchTimers?.();
  unwatchTimers = null;
}

// In milliseconds. Null if the typing set no timer.
function timeToLastDebounce() {
  stopWatchingTimers();
  const last = [...debounces.values()].reduce((one, other) => Math.max(one, other), 0);
  debounces.clear();
  return last === 0 ? null : Math.max(0, Math.ceil(last - realTime()));
}
