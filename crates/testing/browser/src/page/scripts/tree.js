// The document as it is drawn, through shadow roots and slots.

const closedRoots = window[Symbol.for('readyproof.closedRoots')];

const shadowOf = (element) => element.shadowRoot ?? closedRoots?.get(element) ?? null;

// A form's fields can take the place of its own properties, so these are read from the prototype.
const getParentElement = Object.getOwnPropertyDescriptor(Node.prototype, 'parentElement').get;
const getChildNodes = Object.getOwnPropertyDescriptor(Node.prototype, 'childNodes').get;

const parentOf = (element) =>
  element.assignedSlot ?? getParentElement.call(element) ?? element.getRootNode().host ?? null;

// The element and its ancestors, innermost first.
function* lineage(element) {
  for (let each = element; each; each = parentOf(each)) yield each;
}

function isWithin(element, ancestor) {
  for (const each of lineage(element)) if (each === ancestor) return true;
  return false;
}

function drawnChildren(element) {
  if (element.localName === 'details' && !element.open) return element.querySelectorAll(':scope > summary');
  if (element.localName === 'slot' && element.assignedNodes().length > 0) return element.assignedNodes();
  return getChildNodes.call(shadowOf(element) ?? element);
}

// `scope` itself, and every shadow root in it.
function* rootsIn(scope) {
  yield scope;
  const walker = document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT);
  for (let node = scope; node; node = walker.nextNode()) {
    const shadow = shadowOf(node);
    if (shadow) yield* rootsIn(shadow);
  }
}

function* matchesIn(scope, selector) {
  for (const root of rootsIn(scope)) yield* root.querySelectorAll(selector);
}

const isFrame = (element) => element.localName === 'iframe' || element.localName === 'frame';

// The page cannot change during one call from Rust, so what was worked out about a node holds until the next.
const memos = [];

function memoised(compute) {
  const known = new Map();
  memos.push(known);
  return (node) => {
    let value = known.get(node);
    if (value === undefined) known.set(node, (value = compute(node)));
    return value;
  };
}

function forgetMemos() {
  for (const known of memos) known.clear();
}

const styleOf = memoised((element) => getComputedStyle(element));

// Soft hyphens and marks of no width are not seen, and every kind of space looks alike.
const INVISIBLE = /[\u00AD\u200B\u200E\u200F\u202A-\u202E\u2060\u2066-\u2069\uFEFF\0]/g;
const plain = (text) => text.replace(INVISIBLE, '').replace(/\s+/g, ' ').trim();
