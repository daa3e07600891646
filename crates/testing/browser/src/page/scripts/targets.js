// Finds the elements that a target's parts lead to.

const MAX_LISTED_MATCHES = 5;
const MAX_OTHERS = 8;
const MAX_LISTED_CHARACTERS = 60;

// In a replay, nobody is there to see that a loose match is another control.
let isExact = false;

// Ends a query early, with the answer that Rust gets.
class Answer {
  constructor(answer) {
    this.answer = answer;
  }
}

const waiting = (need) => new Answer({ waiting: need });
const unfit = (problem) => new Answer({ unfit: problem });

// The shown elements that `parts` lead to, and the frames in which the rest of them may lead to more.
// A last part that is CSS gives only its first match in each scope, unless `wantsAll`.
function findAll(parts, { isForAction = false, wantsAll = false, accepts = isOffered } = {}) {
  let scopes = [document];
  const frames = [];
  for (const [index, part] of parts.entries()) {
    const isLast = index === parts.length - 1;
    const documents = scopes.filter((scope) => !isFrame(scope));
    for (const frame of scopes.filter(isFrame)) frames.push({ held: hold(frame), firstPart: index });
    const isFirstEnough = isLast && !wantsAll && !isExact && 'css' in part;
    const found = new Set();
    for (const scope of documents) {
      for (const element of matchesOfPart(scope, part, isLast ? accepts : isOffered, isForAction)) {
        found.add(element);
        if (isFirstEnough) break;
      }
    }
    // A snapshot prints what is in a frame among the rest, so its names are looked for there too.
    if (isByName(part) && (found.size === 0 || wantsAll)) {
      const inner = documents.flatMap((scope) => [...matchesIn(scope, 'iframe, frame')]).filter(isShown);
      for (const frame of inner) frames.push({ held: hold(frame), firstPart: index });
    }
    scopes = isByName(part) ? inFront([...found]) : [...found];
  }
  return { elements: scopes, frames };
}

const isByName = (part) => 'role' in part || 'text' in part || 'label' in part;

// While a modal dialog is open, a person means what is in it.
function inFront(elements) {
  if (elements.length < 2) return elements;
  const isModal = (each) => each.ariaModal === 'true' || each === overlayOf(document) || each.matches('dialog:modal');
  const inModal = elements.filter((element) => [...lineage(element)].some(isModal));
  return inModal.length > 0 ? inModal : elements;
}

// The one element that a target means.
function findOne(parts, { isForAction = false, mayBeHidden = false } = {}) {
  let { elements, frames } = findAll(parts, { isForAction });
  // A control that appears only under the mouse can be used all the same.
  if (elements.length === 0 && isForAction) ({ elements } = findAll(parts, { isForAction, accepts: isRendered }));
  if (elements.length === 0 && mayBeHidden) ({ elements } = findAll(parts, { isForAction, accepts: () => true }));
  if (elements.length > 1 && (isExact || parts.some(isByName))) throw ambiguous(elements);
  if (elements.length > 0) return elements[0];
  if (frames.length > 0) throw new Answer({ inFrames: frames });
  const isThereButHidden = !isByName(parts.at(-1)) && findAll(parts, { accepts: () => true }).elements.length > 0;
  throw waiting(isThereButHidden ? 'be visible' : `appear${othersOfItsRole(parts)}`);
}

// Most often a name was guessed, and one of these was meant.
function othersOfItsRole(parts) {
  const { role } = parts.at(-1);
  if (!role?.name) return '';
  const { elements } = findAll([...parts.slice(0, -1), { role: { role: role.role, name: null } }]);
  if (elements.length === 0 || elements.length > MAX_OTHERS) return '';
  return ` (the page has ${elements.map(described).join(', ')})`;
}

function isRendered(element) {
  if (element.checkVisibility({ visibilityProperty: true })) return true;
  const hasNoBox = element.matches('option, optgroup') || styleOf(element).display === 'contents';
  return hasNoBox && parentOf(element) !== null && isRendered(parentOf(element));
}

function ambiguous(elements) {
  const matches = elements.slice(0, MAX_LISTED_MATCHES).map((element, index) => {
    const item = itemOf(element, [elements[index - 1], elements[index + 1]].filter(Boolean));
    const around = item && item !== element ? ` in ${quoted(ownText(item), MAX_LISTED_CHARACTERS)}` : '';
    return described(element) + around;
  });
  return new Answer({ ambiguous: { count: elements.length, matches } });
}

function described(element) {
  return `${roleOf(element) ?? 'text'} ${quoted(nameOf(element) || ownText(element), MAX_LISTED_CHARACTERS)}`;
}

function quoted(text, maxCharacters) {
  if (text.length <= maxCharacters) return JSON.stringify(text.toWellFormed());
  // The word at the cut goes whole, since no redactor would find half a secret.
  const start = text.slice(0, maxCharacters + 1).replace(/[!-~]+$/, '');
  return JSON.stringify(`${start.slice(0, maxCharacters)}…`.toWellFormed());
}

function* matchesOfPart(scope, part, accepts, isForAction) {
  if ('held' in part) {
    const element = held[part.held]?.deref();
    if (element?.isConnected) yield element;
  } else if ('reference' in part) {
    const { element, problem } = findReference(part.reference, isForAction);
    if (problem) throw unfit(problem);
    if (accepts(element) && (scope === document || isWithin(element, scope))) yield element;
  } else if ('css' in part) {
    requireValidCss(part.css);
    yield* byCss(scope, part.css, accepts);
  } else if ('role' in part) yield* byRole(scope, part.role, accepts);
  else if ('label' in part) yield* byLabel(scope, part.label, accepts);
  else yield* byText(scope, part.text, isForAction);
}

// A snapshot prints these roles as the tags that they are named after, so either is meant.
const ROLES_LIKE_TAGS = words('article form main menu table');

function* byCss(scope, selector, accepts) {
  const isOnlyRole = ROLES_LIKE_TAGS.has(selector) && !matchesIn(scope, selector).next().value;
  for (const element of matchesIn(scope, isOnlyRole ? `[role=${selector}]` : selector)) {
    if (accepts(element)) yield element;
  }
}

function requireValidCss(selector) {
  try {
    document.createDocumentFragment().querySelector(selector);
  } catch {
    throw unfit('is not a valid CSS selector');
  }
}

const ROLE_SELECTORS = {
  button: 'button, summary, input',
  checkbox: 'input',
  combobox: 'select',
  heading: 'h1, h2, h3, h4, h5, h6',
  link: 'a',
  listitem: 'li',
  row: 'tr',
};

function byRole(scope, { role, name }, accepts) {
  const selector = role in ROLE_SELECTORS ? `${ROLE_SELECTORS[role]}, [role]` : '*';
  const hasRole = AFFORDANCES.has(role)
    ? (element) => !isControl(roleOf(element)) && affordanceOf(element)?.role === role
    : (element) => roleOf(element) === role && !isInsideCodeEditor(element);
  const candidates = [...matchesIn(scope, selector)].filter((element) => hasRole(element) && accepts(element));
  if (name === null) return candidates;
  // The text of a control that shows only under the mouse, or that is covered for now, is not shown yet.
  const called = (element) => {
    const shownName = isOffered(element) ? nameOf(element) : labelOf(element);
    if (shownName !== '' || accepts === isOffered) return shownName;
    return plain(element.innerText ?? element.textContent) || nameOf(element);
  };
  const named = withText(candidates, called, name);
  // A control's name must be whole, or `button "Delete"` would press "Delete all" on a page that is still loading.
  if (named.length > 0 || isControl(role) || (isExact && role === 'clickable')) return named;
  const titled = role === 'dropzone' ? candidates.filter((element) => hasWords(titleAbove(element), name)) : [];
  if (titled.length > 0) return innermost(titled);
  return innermost(candidates.filter((element) => hasWords(`${labelOf(element)} ${ownText(element)}`, name)));
}

const isInsideCodeEditor = (element) => element.parentElement?.closest(CODE_EDITOR) && roleOf(element) === 'textbox';

function byLabel(scope, label, accepts) {
  const labelled = matchesIn(scope, 'input, textarea, select, [role], [aria-label], [contenteditable]');
  const candidates = [...labelled].filter((element) => accepts(element) && !isInsideCodeEditor(element));
  return withText(candidates, (element) => (FIELDS.has(roleOf(element)) ? nameOf(element) : labelOf(element)), label);
}

function byText(scope, text, isForAction) {
  const start = text.endsWith('…') ? text.slice(0, -1) : text;
  const folded = start.toLowerCase();
  const holders = [];
  // Only what holds the text can have a child that does.
  function search(element) {
    if (!ownText(element).toLowerCase().includes(folded)) return;
    holders.push(element);
    for (const child of drawnChildren(element)) if (child.nodeType === Node.ELEMENT_NODE) search(child);
  }
  const top = scope === document ? document.body : scope;
  if (top) search(top);
  const whole = withText(holders, ownText, text);
  return innermost(
    whole.length > 0 || (isExact && isForAction)
      ? whole
      : holders.filter((element) => hasWords(ownText(element), text)),
  );
}

// Those whose text is `wanted`: exactly if any is, or else but for case and a required field's mark.
function withText(elements, textOf, wanted) {
  const isCutShort = (element) =>
    mayBeCutFrom(textOf(element), wanted) && textOf(element).startsWith(wanted.slice(0, -1));
  const exact = elements.filter((element) => textOf(element) === wanted);
  if (exact.length > 0) return exact;
  const loosely = (text) => text.replace(/[\s*:]+$/, '').toLowerCase();
  return elements.filter((element) => isCutShort(element) || loosely(textOf(element)) === loosely(wanted));
}

// A snapshot cuts a long name short. A short one that ends so, such as "Create…", is no start of another.
const mayBeCutFrom = (text, wanted) => wanted.length > 1 && wanted.endsWith('…') && text.length > MAX_LISTED_CHARACTERS;

// So that "Ann" is not found in "Joanna". Scripts that are written without spaces have no such boundary.
function hasWords(text, wanted) {
  const isInWord = (character = '') => /[\p{N}\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}_]/u.test(character);
  const isCutShort = mayBeCutFrom(text, wanted);
  const start = isCutShort ? wanted.slice(0, -1) : wanted;
  for (let at = text.indexOf(start); at >= 0; at = text.indexOf(start, at + 1)) {
    const joinsBefore = isInWord(start[0]) && isInWord(text[at - 1]);
    const joinsAfter = !isCutShort && isInWord(start.at(-1)) && isInWord(text[at + start.length]);
    if (!joinsBefore && !joinsAfter) return true;
  }
  return false;
}

function innermost(elements) {
  const outer = new Set(elements.flatMap((element) => [...lineage(parentOf(element))]));
  return elements.filter((element) => !outer.has(element));
}
