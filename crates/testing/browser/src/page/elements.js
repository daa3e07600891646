// Runs inside the page. Each query looks once and answers `done`, `waiting` or `unfit`; Rust repeats it.

const done = (value = null) => ({ done: value });
const waiting = (need) => ({ waiting: need });
const unfit = (problem) => ({ unfit: problem });
const withSingleSpaces = (text) => text.replace(/\s+/g, ' ').trim();

// `ref=12` names an element that a snapshot marked.
const referenceIn = (selector) => Number(/^ref=(\d+)$/.exec(selector)?.[1]);

// The root itself, and every open shadow root below it.
function* roots(root) {
  yield root;
  for (const element of root.querySelectorAll('*')) if (element.shadowRoot) yield* roots(element.shadowRoot);
}

function* matches(selector) {
  const reference = referenceIn(selector);
  const hasReference = (element) => element[Symbol.for('readyproof.ref')] === reference;
  for (const root of roots(document)) {
    if (reference) yield* [...root.querySelectorAll('*')].filter(hasReference);
    else yield* root.querySelectorAll(selector);
  }
}

const hasMatch = (selector) => !matches(selector).next().done;

const parentOf = (element) => element.assignedSlot ?? element.parentElement ?? element.getRootNode().host ?? null;

// The element and its ancestors as they are drawn, innermost first.
function* lineage(element) {
  for (let each = element; each; each = parentOf(each)) yield each;
}

function isRendered(element) {
  if (element.checkVisibility({ visibilityProperty: true })) return true;
  const hasNoBox = element.matches('option, optgroup') || getComputedStyle(element).display === 'contents';
  return hasNoBox && parentOf(element) !== null && isRendered(parentOf(element));
}

// Rendered, but transparent, collapsed or off the page, as decoy fields and unshown banners are.
function isConcealed(element) {
  const conceals = (each) => {
    const { opacity, overflow, display } = getComputedStyle(each);
    const box = each.getBoundingClientRect();
    const clips = overflow !== 'visible' && display !== 'contents' && !each.matches('html, body, option, optgroup');
    return opacity === '0' || (clips && (box.width === 0 || box.height === 0));
  };
  const box = element.getBoundingClientRect();
  const isFarOffThePage = box.width > 0 && box.right + scrollX < -innerWidth;
  return isFarOffThePage || [...lineage(element)].some(conceals);
}

// Styled checkboxes hide the input and show its label. A title is shown without being rendered.
const shownLabel = (element) =>
  element.matches('[type=checkbox], [type=radio]') && [...element.labels].find(isRendered);
const isShown = (element) => element.matches('title') || (isRendered(element) && !isConcealed(element));

const findShown = (selector) => [...matches(selector)].find(isShown);

// A control that appears only on hover is concealed, yet can be used.
function findUsable(selector) {
  const all = [...matches(selector)];
  return all.find(isShown) ?? all.find((each) => isRendered(each) || shownLabel(each));
}

// What counts is the innermost element that holds the text, since `innerText` includes concealed ones.
function shows(element, text) {
  const holds = (each) => withSingleSpaces(textOf(each)).includes(text);
  const shadows = [...roots(element)].slice(1).concat(element.shadowRoot ? [...roots(element.shadowRoot)] : []);
  const visit = (each) => {
    const holders = [...each.children].filter((child) => isRendered(child) && holds(child));
    return holders.length > 0 ? holders.some(visit) : isShown(each);
  };
  return [element, ...shadows.flatMap((root) => [...root.children])].some((each) => holds(each) && visit(each));
}

// oxlint-disable-next-line no-unused-vars -- called from Rust
function answer(selector, query) {
  try {
    if (!referenceIn(selector)) document.createDocumentFragment().querySelector(selector);
  } catch {
    return unfit('is not a valid CSS selector');
  }
  if (query.name === 'hasText') {
    const isThere = [...matches(selector)].some((element) => shows(element, withSingleSpaces(query.text)));
    return isThere ? done() : waiting('show the expected text');
  }
  const element = query.name === 'text' ? findShown(selector) : findUsable(selector);
  if (element) return queries[query.name](element, query);
  if (hasMatch(selector)) return waiting('be visible');
  return referenceIn(selector) ? unfit('is no longer on the page; take a new snapshot') : waiting('appear');
}

const textOf = (element) => element.innerText ?? element.textContent;
const isDisabled = (element) => element.matches(':disabled') || element.closest('[aria-disabled=true]') !== null;

function dispatchChange(element) {
  for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

function focus(element) {
  if (isDisabled(element)) return waiting('be enabled');
  window[GUARD]?.listening.abort();
  element.focus();
  // Otherwise a password would be typed into whatever does have the focus.
  return element.getRootNode().activeElement === element ? done() : waiting('take the focus');
}

function isMoving(element) {
  const isGeometry = (property) =>
    /transform|translate|scale|rotate|top|left|right|bottom|margin|width|height/i.test(property);
  const moves = ({ playState, effect }) =>
    playState === 'running' &&
    effect.getComputedTiming().endTime !== Infinity &&
    effect.target?.contains(element) &&
    effect.getKeyframes().some((frame) => Object.keys(frame).some(isGeometry));
  return document.getAnimations().some(moves);
}

function receives(element, { x, y }) {
  const root = element.getRootNode();
  const hit = root.elementFromPoint(x, y);
  // Text that is slotted into a component is reported as the component itself.
  return [...lineage(hit)].includes(element) || (hit === root.host && element.querySelector('slot') !== null);
}

// A page can move the focus or the element between our look and the input. The guard stops input
// that is about to land elsewhere, and `landed` then tells Rust to try again.
const GUARD = Symbol.for('readyproof.guard');

function guard(targets, types) {
  window[GUARD]?.listening.abort();
  const state = { targets, last: types.at(-1), reached: [], listening: new AbortController() };
  window[GUARD] = state;
  function inspect(event) {
    if (!event.isTrusted || state.reached.includes(state.last)) return;
    const isOnTarget = event.composedPath().some((node) => targets.includes(node));
    if (isOnTarget) state.reached.push(event.type);
    else if (state.reached.length === 0 || event.type === state.last) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  }
  for (const type of types) addEventListener(type, inspect, { capture: true, signal: state.listening.signal });
}

// oxlint-disable-next-line no-unused-vars -- called from Rust
function landed() {
  const { targets, last, reached, listening } = window[GUARD] ?? {};
  delete window[GUARD];
  listening?.abort();
  if (!targets) return true;
  if (last === 'beforeinput') {
    // Many forms enable their button on `keyup`.
    if (reached.length > 0) targets[0].dispatchEvent(new KeyboardEvent('keyup', { bubbles: true, composed: true }));
    return reached.length > 0;
  }
  // A menu that opens on the press covers or removes its button before there can be a click.
  const isStillReachable = () => targets[0].isConnected && reachablePoint(targets[0]);
  return reached.includes(last) || (reached.length > 0 && !isStillReachable());
}

function reachablePoint(element) {
  const centres = () =>
    [...element.getClientRects()].map((box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 }));
  const reachable = () => centres().find((point) => receives(element, point));
  if (!reachable()) element.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
  return reachable();
}

const TYPED_INPUTS = ['email', 'number', 'password', 'search', 'tel', 'text', 'url'];
const PICKED_INPUTS = ['color', 'date', 'datetime-local', 'month', 'range', 'time', 'week'];

const queries = {
  text: (element) => done(textOf(element).toWellFormed()),

  isFrame: (element) => (element.matches('iframe, frame') ? done() : unfit('is not a frame')),

  isChecked(element) {
    const control = element.control ?? element;
    if (control.matches('[type=checkbox], [type=radio]')) return done(control.checked);
    return control.ariaChecked ? done(control.ariaChecked === 'true') : unfit('is not a checkbox or radio button');
  },

  focus,

  // Answers whether the text has still to be typed.
  prepareFill(element, { text }) {
    if (element.matches('select')) {
      const chosen = queries.select(element, { option: text });
      return 'done' in chosen ? done(false) : chosen;
    }
    const type = element.matches('input') && element.type;
    const isTextInput = TYPED_INPUTS.includes(type) || PICKED_INPUTS.includes(type);
    if (!isTextInput && !element.matches('textarea') && !element.isContentEditable) return unfit('does not take text');
    const focused = focus(element);
    if (focused.waiting) return focused;
    if (element.readOnly) return waiting('be editable');
    if (PICKED_INPUTS.includes(type)) {
      // The prototype's setter goes around frameworks that would otherwise ignore the events.
      Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(element, text);
      if (element.value !== text) return unfit(`does not accept that text as a ${type}`);
      dispatchChange(element);
      return done(false);
    }
    if (element.select) element.select();
    else getSelection().selectAllChildren(element);
    if (text !== '') guard([element], ['beforeinput']);
    return done(true);
  },

  select(element, { option }) {
    if (!element.matches('select')) return unfit('is not a <select>');
    if (isDisabled(element)) return waiting('be enabled');
    const offered = [...element.options].filter((each) => !isDisabled(each));
    const chosen = offered.find((each) => each.value === option) ?? offered.find((each) => each.label === option);
    if (!chosen) return waiting('offer the option');
    element.selectedIndex = chosen.index;
    dispatchChange(element);
    return done();
  },

  clickPoint(element) {
    if (isDisabled(element)) return waiting('be enabled');
    if (isMoving(element)) return waiting('stop moving');
    const label = shownLabel(element);
    const point = reachablePoint(element) ?? (label && reachablePoint(label));
    if (!point) return waiting('be uncovered');
    guard([element, label], ['pointerdown', 'mousedown', 'click']);
    return done(point);
  },

  pointInParent(frame, { point }) {
    const translated = () => {
      const box = frame.getBoundingClientRect();
      const style = getComputedStyle(frame);
      const scale = box.width / frame.offsetWidth;
      const x = box.x + (frame.clientLeft + parseFloat(style.paddingLeft) + point.x) * scale;
      return { x, y: box.y + (frame.clientTop + parseFloat(style.paddingTop) + point.y) * scale };
    };
    if (isMoving(frame)) return waiting('stop moving');
    if (receives(frame, translated())) return done(translated());
    frame.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
    scrollBy({ left: translated().x - innerWidth / 2, top: translated().y - innerHeight / 2, behavior: 'instant' });
    return waiting('be uncovered');
  },
};
