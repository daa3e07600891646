// The page as lines for a model: one for each thing that a person sees, indented under what holds it.

const MAX_NAME_CHARACTERS = 120;
const MAX_ROW_CHARACTERS = 300;
const MAX_VALUE_CHARACTERS = 1000;
const MAX_OPTIONS = 40;
const MAX_INDENT = 20;

// These get a line only when they have a name. What is in them is listed either way.
const ONLY_IF_NAMED = words('cell columnheader form gridcell group img list region rowgroup rowheader separator');

// Parts two runs of text.
const BREAK = Symbol('break');

// `framePath` is the references of the frames around this document, each followed by a slash.
function snapshot(root, framePath) {
  const page = { dialogs: [], isInControl: false };
  const items = [];
  if (root) collect(root, items, page);
  const writer = new SnapshotWriter(framePath);
  const nodes = [...page.dialogs.toReversed(), ...merged(items)];
  writer.findTwins(nodes);
  writer.write(nodes, 0);
  return { text: writer.lines.join('\n').toWellFormed(), frames: writer.frames, nextNumber };
}

// Adds to `items` the element's node if it deserves a line, and otherwise what is in it.
function collect(element, items, page) {
  const isField = ['input', 'select', 'textarea'].includes(element.localName);
  if (isField ? !isOffered(element) : !insideOf(element)) {
    for (const onTop of onTopWithin(element)) collect(onTop, items, page);
    return;
  }
  if (element.localName === 'br') return void items.push(BREAK);
  const role = roleOf(element);
  const affordance = isControl(role) || page.isInControl ? null : affordanceOf(element);
  const hasLine = (role !== null || affordance !== null) && (isField || isShown(element));
  const isBlock = !isInline(element);
  if (isBlock) items.push(BREAK);
  if (hasLine) addNode(element, role, affordance, items, page);
  else collectChildren(element, items, page);
  if (isBlock) items.push(BREAK);
}

function collectChildren(element, items, page) {
  // A label's text is its field's name.
  const namesField =
    element.localName === 'label' &&
    element.control &&
    isOffered(element.control) &&
    nameOf(element.control).includes(ownText(element));
  const start = items.length;
  for (const child of drawnChildren(element)) {
    if (child.nodeType === Node.ELEMENT_NODE) collect(child, items, page);
    else if (child.nodeType === Node.TEXT_NODE) items.push(drawnText(child));
  }
  if (namesField) items.push(...items.splice(start).filter((item) => typeof item !== 'string'));
}

function addNode(element, role, affordance, items, page) {
  const inner = [];
  const showsOnlyItsValue = role === 'textbox' || element.localName === 'select' || isFrame(element);
  if (!showsOnlyItsValue) {
    const wasInControl = page.isInControl;
    page.isInControl ||= CAPTIONED.has(role);
    collectChildren(element, inner, page);
    page.isInControl = wasInControl;
  }
  const holdsControls = inner.some((item) => item.isUsable || item.holdsControls);
  const isUsable =
    isControl(role) || isFrame(element) || (affordance !== null && (affordance.isCertain || !holdsControls));
  const name = role !== null ? nameOf(element) : labelOf(element);
  const isOnlyLayout =
    role === null ||
    ['cell', 'columnheader', 'gridcell', 'rowheader'].includes(role) ||
    (ONLY_IF_NAMED.has(role) && name === '');
  if (isOnlyLayout && !isUsable) {
    for (const item of inner) items.push(item);
    return;
  }
  const node = {
    element,
    role: isOnlyLayout ? affordance.role : role,
    name,
    isUsable,
    holdsControls,
    children: merged(inner),
  };
  foldTextIntoName(node);
  if (isDialog(element)) page.dialogs.push(node);
  else if (role === 'listitem' && !isUsable && node.children.length === 1) items.push(BREAK, node.children[0], BREAK);
  else if (isUsable || node.name !== '' || node.children.length > 0) items.push(node);
}

// What a line's name already says is not listed again below it.
function foldTextIntoName(node) {
  if (node.role === 'row' && node.name.length > MAX_ROW_CHARACTERS) node.name = '';
  if (AFFORDANCES.has(node.role) && node.name === '') {
    const holdsThings = node.holdsControls || node.children.length !== 1;
    if (node.role === 'dropzone' && holdsThings) node.name = titleAbove(node.element);
    else node.name = ownText(node.element) || nameOf(node.element);
  }
  const [onlyChild, another] = node.children;
  if (node.name === '' && node.isUsable && !isControl(node.role) && typeof onlyChild === 'string' && !another) {
    node.name = onlyChild;
  }
  const isCaptioned = node.isUsable || node.role === 'row' || node.role === 'heading';
  if (node.name === '' || node.name.length > nameLimitOf(node)) return;
  const isInName = (child) => {
    if (typeof child === 'string') return node.name.includes(child);
    return (
      isCaptioned && !child.isUsable && !child.holdsControls && child.name !== '' && node.name.includes(child.name)
    );
  };
  node.children = node.children.filter((child) => !isInName(child));
}

const nameLimitOf = (node) => (node.role === 'row' ? MAX_ROW_CHARACTERS : MAX_NAME_CHARACTERS);

// Joins each run of text into one string.
function merged(items) {
  const nodes = [];
  let run = '';
  const endRun = () => {
    const text = run === '' ? '' : plain(run);
    if (text !== '') nodes.push(text);
    run = '';
  };
  for (const item of items) {
    if (typeof item === 'string') {
      run += item;
      continue;
    }
    endRun();
    if (item !== BREAK) nodes.push(item);
  }
  endRun();
  return nodes;
}

class SnapshotWriter {
  lines = [];
  // One for each mark in the lines.
  frames = [];
  #framePath;
  #lastByLabel = new Map();

  constructor(framePath) {
    this.#framePath = framePath;
  }

  findTwins(nodes) {
    for (const node of nodes) {
      if (typeof node === 'string') continue;
      if (node.isUsable) {
        const label = `${node.role} ${node.name}`;
        const previous = this.#lastByLabel.get(label);
        node.twins = previous ? [previous.element] : [];
        previous?.twins.push(node.element);
        this.#lastByLabel.set(label, node);
      }
      this.findTwins(node.children);
    }
  }

  write(nodes, depth) {
    const indent = ' '.repeat(Math.min(depth, MAX_INDENT));
    for (const node of nodes) {
      if (typeof node === 'string') {
        this.lines.push(`${indent}text ${JSON.stringify(node)}`);
        continue;
      }
      const { element, role, name, isUsable, twins } = node;
      const reference = isUsable ? `${this.#framePath}${referenceFor(element, twins)}` : null;
      let line = name === '' ? indent + role : `${indent}${role} ${quoted(name, nameLimitOf(node))}`;
      if (isUsable) line += `${statesOf(element)} [ref=${reference}]`;
      if (FIELDS.has(role) || role === 'progressbar' || role === 'meter') line += printedValue(element);
      this.lines.push(line);
      if (element.localName === 'select') this.lines.push(`${indent} ${printedOptions(element)}`);
      if (isFrame(element)) {
        this.lines.push(FRAME_MARK);
        this.frames.push({ held: hold(element), path: `${reference}/`, depth: depth + 1 });
      }
      this.write(node.children, depth + 1);
    }
  }
}

function statesOf(element) {
  let states = '';
  if (element.indeterminate || element.ariaChecked === 'mixed') states += ' [mixed]';
  else if (element.checked === true || element.ariaChecked === 'true') states += ' [checked]';
  if (isDisabled(element)) states += ' [disabled]';
  if (element.ariaExpanded === 'true' || (element.localName === 'summary' && element.parentElement?.open))
    states += ' [expanded]';
  if (element.ariaPressed === 'true') states += ' [pressed]';
  if (element.required === true || element.ariaRequired === 'true') states += ' [required]';
  if (element.ariaSelected === 'true') states += ' [selected]';
  if (element.ariaInvalid === 'true' || (element.validity && element.matches(':user-invalid'))) states += ' [invalid]';
  return states;
}

function printedValue(element) {
  const value = valueOf(element);
  if (!value) return '';
  // Even bullets would give away a password's length.
  return isSecret(element) ? ' = (hidden)' : ` = ${quoted(value, MAX_VALUE_CHARACTERS)}`;
}

function printedOptions(select) {
  const offered = [...select.options].filter((option) => !option.hidden && !isDisabled(option));
  const listed = offered.slice(0, MAX_OPTIONS).map(({ label }) => quoted(plain(label), MAX_NAME_CHARACTERS));
  const rest = offered.length > MAX_OPTIONS ? ` and ${offered.length - MAX_OPTIONS} more` : '';
  return `options ${listed.join(', ')}${rest}`;
}

const MAX_NOTICE_CHARACTERS = 400;
const toldNotices = new WeakMap();

// The dialogs and alerts that have appeared or changed since this was last asked.
function newNotices() {
  const marked = document.querySelectorAll(
    'dialog, [role=dialog], [role=alertdialog], [aria-modal=true], [role=alert]',
  );
  const notices = [];
  for (const element of [...marked, overlayOf(document)].filter(Boolean)) {
    const text = insideOf(element) ? ownText(element) : '';
    if (text !== '' && text !== toldNotices.get(element)) {
      notices.push(`${isDialog(element) ? 'dialog' : 'alert'} ${quoted(text, MAX_NOTICE_CHARACTERS)}`);
    }
    toldNotices.set(element, text);
  }
  return notices;
}
