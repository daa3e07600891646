// Gets fields ready for input, and reads back what they hold. Rust types, and judges the result.

const TYPED_INPUTS = ['email', 'number', 'password', 'search', 'tel', 'text', 'url'];
const PICKED_INPUTS = ['color', 'date', 'datetime-local', 'month', 'range', 'time', 'week'];
const MAX_BOX_CHARACTERS = 5;
const MAX_BOX_WIDTH = 70;
const MIN_NARROW_BOXES = 4;

// The fields that are being filled, and what each held right after its last input.
let filling = null;

function focus(given) {
  const element = isCodeEditor(given) ? (inputOfEditor(given) ?? given) : given;
  if (isDisabled(element)) throw waiting('be enabled');
  endGuard();
  element.focus();
  // Otherwise a password would be typed into whatever does have the focus.
  if (element.getRootNode().activeElement !== element) throw waiting('take the focus');
}

function dispatchChange(element) {
  for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

function choose(element, { option }) {
  if (!element.matches('select')) throw unfit('is not a <select>; click it, and then click the option');
  if (isDisabled(element)) throw waiting('be enabled');
  const offered = [...element.options].filter((each) => !isDisabled(each));
  const chosen =
    offered.find((each) => each.value === option) ?? offered.find((each) => plain(each.label) === plain(option));
  if (!chosen) throw waiting('offer the option');
  element.selectedIndex = chosen.index;
  dispatchChange(element);
}

// Answers how Rust is to go on.
function prepareFill(given, { text }) {
  const element = given.closest(CODE_EDITOR) ?? given.control ?? given;
  if (element.matches('select')) {
    choose(element, { option: text });
    return { kind: 'done' };
  }
  if (isCodeEditor(element)) {
    focus(element);
    startFilling([inputOfEditor(element)]);
    // Its own timers, such as its cursor's, would be taken for the page's.
    stopWatchingTimers();
    return { kind: 'editor' };
  }
  const boxes = boxesFrom(element, text);
  if (boxes) {
    startFilling(boxes.inputs);
    return { kind: 'boxes', size: boxes.size };
  }
  const type = element.localName === 'input' ? element.type : null;
  const isInput = TYPED_INPUTS.includes(type) || PICKED_INPUTS.includes(type);
  if (!isInput && element.localName !== 'textarea' && !element.isContentEditable) throw unfit('does not take text');
  focus(element);
  if (element.readOnly) throw waiting('be editable');
  if (PICKED_INPUTS.includes(type) || type === 'number') requireAccepted(element, text);
  if (PICKED_INPUTS.includes(type)) {
    // The prototype's setter goes around frameworks that would otherwise ignore the events.
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(element, text);
    startFilling([element]);
    dispatchChange(element);
    return { kind: 'picked' };
  }
  startFilling([element]);
  selectContent(element);
  if (text !== '') guard([element], ['beforeinput']);
  return { kind: 'typed', field: isSecret(element) ? 'secret' : element.isContentEditable ? 'richText' : 'plain' };
}

// Tried on a copy, so that the page never sees a value with its characters dropped.
function requireAccepted(input, text) {
  const trial = input.cloneNode();
  trial.value = text;
  if (trial.value.toLowerCase() !== text.toLowerCase()) throw unfit(`does not accept that text as a ${input.type}`);
}

function selectContent(element) {
  if (element.select) element.select();
  else getSelection().selectAllChildren(element);
}

// A code is often split over a row of small fields. `element` is the first of them, or holds them all.
function boxesFrom(element, text) {
  const isInput = element.localName === 'input';
  const first = isInput
    ? element
    : element.isContentEditable
      ? null
      : element.querySelector('input:not([type=hidden])');
  if (!first || !TYPED_INPUTS.includes(first.type)) return null;
  const isNarrow = (input) => input.getBoundingClientRect().width <= MAX_BOX_WIDTH;
  const isLimited = first.maxLength >= 1 && first.maxLength <= MAX_BOX_CHARACTERS;
  if (!isLimited && (!isNarrow(first) || (isInput && first.type === 'number'))) return null;
  const size = isLimited ? first.maxLength : 1;
  const count = Array.from(text).length / size;
  if (!Number.isInteger(count) || count < (isLimited ? 2 : MIN_NARROW_BOXES)) return null;
  const isAlike = (input) =>
    input.type === first.type &&
    input.maxLength === first.maxLength &&
    (isLimited || isNarrow(input)) &&
    isShown(input);
  for (const group of [...lineage(first)].slice(1, 5)) {
    const inputs = [...group.querySelectorAll('input')].filter(isAlike);
    if (inputs.length >= count) return inputs.length === count && inputs[0] === first ? { inputs, size } : null;
  }
  return null;
}

const contentOfField = (field) => (field.isContentEditable ? field.innerText : field.value);

function startFilling(fields) {
  watchTimers();
  filling?.listening.abort();
  const state = { fields, typed: fields.map(() => null), listening: new AbortController() };
  filling = state;
  for (const [index, field] of fields.entries()) {
    const note = () => (state.typed[index] = contentOfField(field));
    field.addEventListener('input', note, { capture: true, signal: state.listening.signal });
  }
}

// Answers whether the field is still there to type into.
function focusField(index, selectsContent) {
  const field = filling?.fields[index];
  if (!field?.isConnected) return false;
  if (field.getRootNode().activeElement !== field) field.focus();
  if (field.getRootNode().activeElement !== field) return false;
  if (selectsContent) selectContent(field);
  watchTimers();
  return true;
}

// What the fields hold once the page has handled the input.
async function finishFill() {
  const state = endGuard();
  if (state?.reached.length === 0) return 'astray';
  // Many forms enable their button on `keyup`.
  state?.targets[0].dispatchEvent(new KeyboardEvent('keyup', { bubbles: true, composed: true }));
  await nextTask();
  stopWatchingTimers();
  if (!filling) return 'gone';
  // A form that submits itself when it is complete takes its fields away.
  const held = filling.fields.map((field, index) => (field.isConnected ? contentOfField(field) : filling.typed[index]));
  return { held: held.join('').toWellFormed() };
}

// An editor indents and closes brackets as one types, but takes a paste as it is.
async function pasteIntoEditor(text) {
  exchangeWithEditor('paste', text);
  await nextFrame();
}

// It draws only the lines in view, but a copy has them all.
const copyFromEditor = () => exchangeWithEditor('copy').toWellFormed();

function exchangeWithEditor(type, text) {
  const clipboardData = new DataTransfer();
  if (text !== undefined) clipboardData.setData('text/plain', text);
  filling.fields[0].dispatchEvent(
    new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }),
  );
  return clipboardData.getData('text/plain');
}

// The file field that an element is or labels. Null means that it has to be clicked, to open a file chooser.
function fileFieldOf(element) {
  const field = element.control ?? element;
  if (field.type !== 'file') return null;
  if (isDisabled(field)) throw waiting('be enabled');
  return hold(field);
}
