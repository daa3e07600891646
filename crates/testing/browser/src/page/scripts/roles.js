// What an element is to a person, and what it is called. Snapshots print these, and targets match them.

const ROLE_OF_TAG = new Map(
  Object.entries({
    article: 'article',
    aside: 'complementary',
    button: 'button',
    details: 'group',
    dialog: 'dialog',
    fieldset: 'group',
    form: 'form',
    frame: 'iframe',
    h1: 'heading',
    h2: 'heading',
    h3: 'heading',
    h4: 'heading',
    h5: 'heading',
    h6: 'heading',
    iframe: 'iframe',
    img: 'img',
    li: 'listitem',
    main: 'main',
    meter: 'meter',
    nav: 'navigation',
    ol: 'list',
    option: 'option',
    output: 'status',
    progress: 'progressbar',
    section: 'region',
    summary: 'button',
    table: 'table',
    td: 'cell',
    textarea: 'textbox',
    th: 'columnheader',
    tr: 'row',
    ul: 'list',
  }),
);

const ROLE_OF_INPUT = new Map(
  Object.entries({
    button: 'button',
    checkbox: 'checkbox',
    file: 'file',
    image: 'button',
    number: 'spinbutton',
    radio: 'radio',
    range: 'slider',
    reset: 'button',
    search: 'searchbox',
    submit: 'button',
  }),
);

const words = (text) => new Set(text.split(' '));

const HINT_ATTRIBUTES = ['alt', 'placeholder', 'aria-placeholder', 'title', 'data-tooltip', 'data-tooltip-content'];
const MAX_TITLE_CHARACTERS = 40;

// These are named by the text in them.
const CAPTIONED = words(
  'button checkbox link menuitem menuitemcheckbox menuitemradio option radio switch tab treeitem',
);
const FIELDS = words('combobox file listbox searchbox slider spinbutton textbox');
// These are not the page's roles, but ours, for what a person can use although the page gave it none.
const AFFORDANCES = words('clickable draggable dropzone');
const UNSPECIFIC = words('generic none presentation');

const isControl = (role) => CAPTIONED.has(role) || FIELDS.has(role);

// Each draws its own text, and takes input through a field that is hidden in it.
const CODE_EDITOR = '.monaco-editor, .cm-editor, .CodeMirror, .ace_editor';
const isCodeEditor = (element) => element.classList.length > 0 && element.matches(CODE_EDITOR);
const inputOfEditor = (editor) =>
  editor.querySelector('[role=textbox], [contenteditable=true]') ?? editor.querySelector('textarea');

// Null if it only lays the page out.
const roleOf = memoised((element) => {
  const [given] = element.getAttribute('role')?.trim().toLowerCase().split(/\s+/) ?? [];
  const { localName } = element;
  if (localName === 'div' && isCodeEditor(element) && inputOfEditor(element)) return 'textbox';
  if (given && /^[a-z]+$/.test(given) && !UNSPECIFIC.has(given)) return given === 'image' ? 'img' : given;
  if (localName === 'input') return ROLE_OF_INPUT.get(element.type) ?? 'textbox';
  if (localName === 'select') return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  if (localName === 'a' && element.hasAttribute('href')) return 'link';
  if (element.hasAttribute('contenteditable') && element.isContentEditable) return 'textbox';
  if (element.ariaModal === 'true' || element === overlayOf(document)) return 'dialog';
  if (localName === 'header' || localName === 'footer') {
    if (element.closest('article, aside, main, nav, section')) return null;
    return localName === 'header' ? 'banner' : 'contentinfo';
  }
  const role = ROLE_OF_TAG.get(localName) ?? null;
  return given && !isControl(role) ? null : role;
});

const isDialog = (element) => ['dialog', 'alertdialog'].includes(roleOf(element));

// Many dialogs have no role. To a person, one is what lies over a veil across the whole page.
const overlayOf = memoised(() => {
  const isVeil = (element) => {
    const { backgroundColor, opacity } = styleOf(element);
    const alpha = alphaOf(backgroundColor) * Number(opacity);
    return alpha >= MIN_OPACITY && alpha < 1 && fillsViewport(element);
  };
  const stack = atCentreOf(document);
  const veil = stack.findIndex(isVeil);
  if (veil < 1) return null;
  const marked = 'dialog, [role=dialog], [role=alertdialog], [aria-modal=true]';
  const overlay = stack[veil - 1];
  return stack[0].closest(marked) || overlay.querySelector(marked) ? null : overlay;
});

// DevTools lends this to the call that brings our scripts. A page itself cannot list an element's listeners.
let listenersOf = null;

const CLICK_EVENTS = ['click', 'dblclick', 'contextmenu', 'mousedown', 'mouseup', 'pointerdown', 'pointerup'];

// How a person can use an element that is not a control, or null. `isCertain` is false where only a listener
// says so, since a page may listen on a large container for the clicks of the controls in it.
function affordanceOf(element) {
  if (element === document.body || element === document.documentElement || element.control) return null;
  const { cursor } = styleOf(element);
  const parent = parentOf(element);
  const setsCursor =
    cursor !== 'auto' && (cursor !== styleOf(parent).cursor || ['li', 'tr'].includes(element.localName));
  if (element.getAttribute('draggable') === 'true' || (setsCursor && ['grab', 'move'].includes(cursor))) {
    return { role: 'draggable', isCertain: true };
  }
  const listeners = listenersOf?.(element) ?? {};
  if (listeners.drop || listeners.dragover) return { role: 'dropzone', isCertain: true };
  if (setsCursor && cursor === 'pointer') return { role: 'clickable', isCertain: true };
  const takesFocus = element.hasAttribute('tabindex') && element.tabIndex >= 0;
  return takesFocus || CLICK_EVENTS.some((type) => listeners[type]) ? { role: 'clickable', isCertain: false } : null;
}

// The name that the page gave it in so many words, or else an empty one.
function labelOf(element) {
  const labelledBy = element.ariaLabelledByElements?.map((each) => shownText(each) || each.textContent).join(' ');
  const label = labelledBy?.trim() || element.ariaLabel?.trim();
  if (label) return plain(label);
  if (element.labels?.length) return plain([...element.labels].map((each) => labelText(each, element)).join(' '));
  if (isCodeEditor(element)) return plain(inputOfEditor(element)?.ariaLabel ?? '');
  const caption = { fieldset: 'legend', table: 'caption' }[element.localName];
  const captionElement = caption && element.querySelector(`:scope > ${caption}`);
  return captionElement ? plain(shownText(captionElement)) : '';
}

// A list inside its label shows its choice there, which is no part of its name.
function labelText(label, control) {
  const text = isShown(label) ? shownText(label) : label.textContent;
  return label.contains(control) && control.localName === 'select' ? text.replace(shownText(control), '') : text;
}

const ownText = memoised((element) => plain(shownText(element)));

const nameOf = memoised((element) => {
  const role = roleOf(element);
  const label = labelOf(element);
  if (label) return label;
  if (role === 'row') return cellTexts(element).join(' | ');
  const isNamedByText = role === null || CAPTIONED.has(role) || ['heading', 'cell', 'columnheader'].includes(role);
  const text = isNamedByText ? ownText(element) : '';
  if (text) return text;
  const hints = HINT_ATTRIBUTES.map((name) => element.getAttribute(name));
  const hint = hints.find((each) => each?.trim());
  if (hint) return plain(hint);
  // A drop-down that a page made itself is known by the words on it, which stay when it opens.
  if (role === 'combobox' && !element.matches('input, select')) return plain(shownText(element).split('\n', 1)[0]);
  return CAPTIONED.has(role) ? plain(iconName(element)) : '';
});

// A place to drop things is often empty, and known by the title above it, as a column of a board is.
function titleAbove(dropzone) {
  for (let each = dropzone.previousElementSibling; each; each = each.previousElementSibling) {
    const text = ownText(each);
    if (text !== '') return text.length <= MAX_TITLE_CHARACTERS ? text : '';
  }
  return '';
}

const cellTexts = (row) => [...row.children].map(ownText).filter(Boolean);

// A control that shows only a picture is called what its picture is, or what screen readers are told.
function iconName(control) {
  const picture = control.querySelector('img[alt]:not([alt=""]), [aria-label], [title]');
  const name = picture?.getAttribute('alt') || picture?.ariaLabel || picture?.getAttribute('title');
  return (
    name || control.querySelector('svg > title')?.textContent || control.innerText?.trim() || iconClassName(control)
  );
}

// Icon sets put the picture's name in a class, as in `fa-trash`.
function iconClassName(control) {
  const classes = control.querySelector('svg[class], i[class], span[class]')?.getAttribute('class') ?? '';
  const [, picture] =
    /(?:icon|\bfa|\bbi|\bmdi|\blucide)-(?!solid|regular|light|fw\b)([a-z][a-z-]*)/.exec(classes) ?? [];
  return picture ? `${picture} icon` : '';
}

// Styled checkboxes and file fields hide the input, and show its label.
function shownLabel(element) {
  if (element.localName !== 'input' || !['checkbox', 'radio', 'file'].includes(element.type)) return undefined;
  return [...element.labels].find(isShown);
}

// Whether a person can see it, or else its label.
const isOffered = (element) => isShown(element) || shownLabel(element) !== undefined;

const isDisabled = (element) => element.matches(':disabled') || element.closest('[aria-disabled=true]') !== null;

// A "show password" button changes a field's type, but not its `autocomplete`.
const isSecret = (element) => element.matches('input[type=password], input[autocomplete*=password i]');

// Null if it has no such state.
function isChecked(element) {
  const control = element.control ?? element;
  if (control.matches('[type=checkbox], [type=radio]')) return control.checked;
  return control.ariaChecked ? control.ariaChecked === 'true' : null;
}

// Null if it is no field.
function valueOf(given) {
  const element = given.control ?? given;
  if (element.localName === 'select') return [...element.selectedOptions].map(({ label }) => label).join(', ');
  if (element.type === 'file') return [...element.files].map(({ name }) => name).join(', ');
  if (element.matches('input, textarea')) return isControlWithText(element) ? element.value : null;
  if (isCodeEditor(element))
    return shownText(element.querySelector('.view-lines, .cm-content, .CodeMirror-code, .ace_text-layer') ?? element);
  if (element.isContentEditable) return shownText(element);
  if (element.matches('progress, meter')) return String(element.value);
  return element.ariaValueText ?? element.ariaValueNow;
}

const isControlWithText = (input) => !['button', 'checkbox', 'image', 'radio', 'reset', 'submit'].includes(input.type);
