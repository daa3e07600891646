// Runs inside the page. Each query looks once and answers `done`, `waiting` or `unfit`; Rust repeats it.

const done = (value = null) => ({ done: value });
const waiting = (need) => ({ waiting: need });
const unfit = (problem) => ({ unfit: problem });
const squeezed = (text) => text.replace(/\s+/g, ' ').trim();

// `ref=12` names an element that a snapshot marked.
const referenceIn = (selector) => Number(/^ref=(\d+)$/.exec(selector)?.[1]);

function* roots(root) {
  yield root;
  for (const element of root.querySelectorAll('*')) if (element.shadowRoot) yield* roots(element.shadowRoot);
}

function* matches(selector) {
  const reference = referenceIn(selector);
  for (const root of roots(document)) {
    if (!reference) yield* root.querySelectorAll(selector);
    else
      yield* [...root.querySelectorAll('*')].filter((element) => element[Symbol.for('readyproof.ref')] === reference);
  }
}

function isVisible(element) {
  if (element.checkVisibility({ visibilityProperty: true })) return true;
  const hasNoBox = element.matches('option, optgroup') || getComputedStyle(element).display === 'contents';
  return hasNoBox && element.parentElement !== null && isVisible(element.parentElement);
}

// Styled checkboxes hide the input and show its label. A title is shown without being rendered.
const shownLabel = (element) => element.matches('[type=checkbox], [type=radio]') && [...element.labels].find(isVisible);
const isShown = (element) => isVisible(element) || element.matches('title') || Boolean(shownLabel(element));

// oxlint-disable-next-line no-unused-vars -- called from Rust
function find(selector) {
  for (const element of matches(selector)) if (isShown(element)) return element;
  return null;
}

// oxlint-disable-next-line no-unused-vars -- called from Rust
function answer(selector, query) {
  try {
    if (!referenceIn(selector)) document.createDocumentFragment().querySelector(selector);
  } catch {
    return unfit('is not a valid CSS selector');
  }
  if (query.name === 'hasText') {
    const holds = (element) => isShown(element) && squeezed(textOf(element)).includes(squeezed(query.text));
    return [...matches(selector)].some(holds) ? done() : waiting('show the expected text');
  }
  const element = find(selector);
  if (referenceIn(selector) && matches(selector).next().done)
    return unfit('is no longer on the page; take a new snapshot');
  if (!element) return waiting(matches(selector).next().done ? 'appear' : 'be visible');
  return queries[query.name](element, query);
}

const textOf = (element) => element.innerText ?? element.textContent;
const isDisabled = (element) => element.matches(':disabled') || element.closest('[aria-disabled=true]') !== null;

function announce(element) {
  for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

function focus(element) {
  if (isDisabled(element)) return waiting('be enabled');
  element.focus();
  // Otherwise a password would be typed into whatever does have the focus.
  return element.getRootNode().activeElement === element ? done() : waiting('take the focus');
}

function isMoving(element) {
  const moves = ({ playState, effect }) =>
    playState === 'running' && effect.getComputedTiming().endTime !== Infinity && effect.target?.contains(element);
  return document.getAnimations().some(moves);
}

function receives(element, { x, y }) {
  return element.contains(element.getRootNode().elementFromPoint(x, y));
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
    if (
      ![...TYPED_INPUTS, ...PICKED_INPUTS].includes(type) &&
      !element.matches('textarea') &&
      !element.isContentEditable
    ) {
      return unfit('does not take text');
    }
    const focused = focus(element);
    if (focused.waiting) return focused;
    if (element.readOnly) return waiting('be editable');
    if (PICKED_INPUTS.includes(type)) {
      // The prototype's setter goes around frameworks that would otherwise ignore the events.
      Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(element, text);
      if (element.value !== text) return unfit(`does not accept that text as a ${type}`);
      announce(element);
      return done(false);
    }
    if (element.select) element.select();
    else getSelection().selectAllChildren(element);
    return done(true);
  },

  select(element, { option }) {
    if (!element.matches('select')) return unfit('is not a <select>');
    if (isDisabled(element)) return waiting('be enabled');
    const offered = [...element.options].filter((each) => !isDisabled(each));
    const chosen = offered.find((each) => each.value === option) ?? offered.find((each) => each.label === option);
    if (!chosen) return waiting('offer the option');
    element.selectedIndex = chosen.index;
    announce(element);
    return done();
  },

  clickPoint(element) {
    if (isDisabled(element)) return waiting('be enabled');
    if (isMoving(element)) return waiting('stop moving');
    const label = shownLabel(element);
    const point = reachablePoint(element) ?? (label && reachablePoint(label));
    return point ? done(point) : waiting('be uncovered');
  },

  pointInParent(frame, { point }) {
    const translated = () => {
      const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
      const left = box.x + frame.clientLeft + parseFloat(style.paddingLeft);
      return { x: left + point.x, y: box.y + frame.clientTop + parseFloat(style.paddingTop) + point.y };
    };
    if (isMoving(frame)) return waiting('stop moving');
    if (receives(frame, translated())) return done(translated());
    frame.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
    scrollBy({ left: translated().x - innerWidth / 2, top: translated().y - innerHeight / 2, behavior: 'instant' });
    return waiting('be uncovered');
  },
};
