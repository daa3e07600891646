// The numbers that snapshots give to elements. A number stands for an element as it was then, since pages
// reuse their elements: after a sort, the button that deleted Ann may delete Bob.

const ITEM = 'tr, li, article, [role=row], [role=listitem], [role=article]';
// A larger container, such as a whole form, is told from its twin by its start. The rest changes as it is used.
const CONTAINER_CHARACTERS = 160;

const references = new Map();
const numberOfElement = new WeakMap();

// Rust numbers the references of all of a context's documents in one series, so an old one never fits a new page.
let nextNumber = 1;

// `twins` are the nearest elements before and after it that have its role and name.
function referenceFor(element, twins = []) {
  const known = numberOfElement.get(element);
  if (known !== undefined && !hasChangedMeaning(references.get(known), element)) return known;
  const item = itemOf(element, twins);
  const meaning = meaningOf(element, item);
  references.set(nextNumber, { element: new WeakRef(element), item: item && new WeakRef(item), meaning });
  numberOfElement.set(element, nextNumber);
  return nextNumber++;
}

// The row or card that tells an element from others like it, or null.
function itemOf(element, twins) {
  const row = element.closest(ITEM);
  const holdsTwin = (container) => twins.some((twin) => container.contains(twin));
  if (twins.length === 0 || (row && !holdsTwin(row))) return row;
  let item = element;
  for (const ancestor of lineage(element)) {
    if (holdsTwin(ancestor) || ancestor === document.body) break;
    item = ancestor;
  }
  return item;
}

const contentOf = memoised((item) => item.textContent);

function meaningOf(element, item) {
  const role = roleOf(element);
  const isTypedInto = FIELDS.has(role) || element.isContentEditable;
  // A container's own text changes as it is used, as when a card is dropped into it.
  const caption = isTypedInto || !CAPTIONED.has(role) ? '' : (element.innerText ?? element.textContent);
  const parts = [role, element.ariaLabel, element.getAttribute('href'), element.getAttribute('name'), caption];
  if (role === null) parts.push(element.textContent.slice(0, CONTAINER_CHARACTERS));
  if (element.localName === 'input' && !isTypedInto) parts.push(element.value);
  for (const label of element.labels ?? []) parts.push(label.textContent);
  if (item) {
    const around = isTypedInto ? contentOf(item).replace(element.textContent, '') : contentOf(item);
    parts.push(item.matches(ITEM) ? around : plain(around).slice(0, CONTAINER_CHARACTERS));
  }
  return parts.join('\n');
}

function hasChangedMeaning(reference, element) {
  const item = reference.item ? reference.item.deref() : null;
  if (reference.item && !(item && isWithin(element, item))) return true;
  return meaningOf(element, item) !== reference.meaning;
}

// Reading a changed element does no harm, and is how its change is seen.
function findReference(number, isForAction) {
  const reference = references.get(number);
  const element = reference?.element.deref();
  if (!element?.isConnected) return { problem: 'is no longer on the page; take a new snapshot' };
  if (isForAction && hasChangedMeaning(reference, element)) {
    return { problem: 'has changed since the snapshot, and may now mean something else; take a new snapshot' };
  }
  return { element };
}

// Elements that Rust comes back to, such as the frames on the way to a target.
const held = [];

function hold(element) {
  const known = held.findIndex((each) => each.deref() === element);
  return known >= 0 ? known : held.push(new WeakRef(element)) - 1;
}
