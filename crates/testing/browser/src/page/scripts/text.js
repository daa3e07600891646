// The shown text of an element, laid out in lines as it is on the page.

// Stands where a frame's own text belongs. Rust puts that in, since a frame may be another origin's.
const FRAME_MARK = '\0';

const isButtonInput = (element) =>
  element.localName === 'input' && ['button', 'reset', 'submit'].includes(element.type);

const captionOfInput = (input) => input.value || { submit: 'Submit', reset: 'Reset' }[input.type] || '';

const holderOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;

// What a text node shows, or nothing, in the case that the page wrote. A blank one counts, since it parts two words.
const writtenText = memoised((node) => {
  const parent = holderOf(node);
  const keepsSpaces = styleOf(parent).whiteSpaceCollapse !== 'collapse';
  if (node.data.trim() !== '' && !isTextShown(node, parent)) return '';
  const text = node.data.replace(INVISIBLE, '');
  return keepsSpaces ? text : text.replace(/[ \t\n\r\f]+/g, ' ');
});

const drawnText = memoised((node) => transformed(writtenText(node), styleOf(holderOf(node)).textTransform));

function transformed(text, transform) {
  if (transform === 'uppercase') return text.toUpperCase();
  if (transform === 'lowercase') return text.toLowerCase();
  if (transform === 'capitalize') return text.replace(/(?<![\p{L}\p{N}'’])\p{L}/gu, (letter) => letter.toUpperCase());
  return text;
}

const isInline = (element) => /^(inline|contents|ruby)/.test(styleOf(element).display);

// With `frames`, each shown frame leaves a mark in the text, and is added to that list.
function shownText(element, frames, textOf = drawnText) {
  if (element.matches('title, option')) return isShown(element) ? plain(element.label ?? element.textContent) : '';
  const lines = new Lines(textOf);
  addText(element, lines, frames);
  return lines.text.toWellFormed();
}

function addText(element, lines, frames) {
  if (element.localName === 'select') {
    if (isShown(element)) for (const { label } of element.selectedOptions) lines.addLine(label);
    return;
  }
  if (!insideOf(element)) return addTextOnTop(element, lines, frames);
  if (element.localName === 'br') return lines.addBreak();
  if (isButtonInput(element)) return lines.add(isShown(element) ? ` ${captionOfInput(element)} ` : '');
  if (isFrame(element)) {
    if (frames && isShown(element) && frames.push(element)) lines.addLine(FRAME_MARK);
    return;
  }
  const separator = separatorAround(element);
  lines.separate(separator);
  for (const child of drawnChildren(element)) {
    if (child.nodeType === Node.ELEMENT_NODE) addText(child, lines, frames);
    else if (child.nodeType === Node.TEXT_NODE)
      lines.add(lines.textOf(child), styleOf(element).whiteSpaceCollapse !== 'collapse');
  }
  lines.separate(separator);
}

function addTextOnTop(hidden, lines, frames) {
  for (const element of onTopWithin(hidden)) addText(element, lines, frames);
}

// The modal dialogs and popovers that are drawn although `hidden`, which holds them, is not.
const onTopWithin = (hidden) => onTopOf(document).filter((element) => element !== hidden && hidden.contains(element));

const onTopOf = memoised(() => [...document.querySelectorAll(':modal, :popover-open')]);

function separatorAround(element) {
  if (isInline(element)) return '';
  if (styleOf(element).display === 'table-cell') return '\t';
  return element.localName === 'p' ? '\n\n' : '\n';
}

// Joins pieces of text. Of the separators that meet between two of them, the strongest is kept.
class Lines {
  static #BY_STRENGTH = ['', ' ', '\t', '\n', '\n\n'];
  text = '';
  #due = '';
  #isAtLineStart = true;

  constructor(textOf) {
    this.textOf = textOf;
  }

  separate(separator) {
    if (Lines.#BY_STRENGTH.indexOf(separator) > Lines.#BY_STRENGTH.indexOf(this.#due)) this.#due = separator;
  }

  add(piece, keepsSpaces = false) {
    if (keepsSpaces) return this.#append(piece);
    if (piece.startsWith(' ')) this.separate(' ');
    this.#append(piece.replace(/^ | $/g, ''));
    if (piece.endsWith(' ')) this.separate(' ');
  }

  addLine(piece) {
    this.separate('\n');
    this.#append(piece);
    this.separate('\n');
  }

  addBreak() {
    if (this.text !== '') this.text += '\n';
    this.#due = '';
    this.#isAtLineStart = true;
  }

  #append(piece) {
    if (piece === '') return;
    this.text += this.#isAtLineStart ? piece : this.#due + piece;
    this.#due = '';
    this.#isAtLineStart = false;
  }
}
