// Words for an element that will find it again in another attempt, and find nothing else.

const MAX_LASTING_CHARACTERS = 80;
// An id or a name with a long number or a hash in it is likely to be another next time.
const GENERATED = /\d{2,}|[\da-f]{8}|^:|_\d|-\d+$/i;

// Null if the element has none. `given` are the parts that found it, which are kept if they will last.
function lastingTarget(element, given) {
  isExact = true;
  const findsIt = (parts) => {
    const { elements } = findAll(parts, {
      wantsAll: true,
      isForAction: true,
      accepts: isOffered(element) ? isOffered : () => true,
    });
    return elements.length === 1 && elements[0] === element;
  };
  const steady = steadyName(element);
  if (steady && findsIt([steady])) return writtenTarget([steady]);
  if (given.every(isByName) && findsIt(given)) return writtenTarget(given);
  const own = waysToName(element);
  for (const part of own) if (findsIt([part])) return writtenTarget([part]);
  for (const around of waysToNameWhatHolds(element)) {
    for (const part of own) if (findsIt([around, part])) return writtenTarget([around, part]);
  }
  if (!given.some((part) => 'reference' in part || 'held' in part) && findsIt(given)) return writtenTarget(given);
  const byCss = selectorsOf(element).find((css) => findsIt([{ css }]));
  return byCss ?? null;
}

const isShort = (text) => text !== '' && text.length <= MAX_LASTING_CHARACTERS;

// A card also shows its age, and a column how many cards it has. Both are found by a part of their words.
function steadyName(element) {
  const role = isControl(roleOf(element)) ? null : affordanceOf(element)?.role;
  if (role !== 'draggable' && role !== 'dropzone') return null;
  const title = role === 'dropzone' ? titleAbove(element) : plain(shownText(element).trim().split('\n', 1)[0]);
  const name = role === 'dropzone' ? title.replace(/^\(?\d+\)? | \(?\d+\)?$/, '') : title;
  return isShort(name) ? { role: { role, name } } : null;
}

function waysToName(element) {
  const role = roleOf(element) ?? affordanceOf(element)?.role;
  const name = role === 'dropzone' ? titleAbove(element) || nameOf(element) : nameOf(element);
  const ways = [];
  if (role && isShort(name)) ways.push({ role: { role, name } });
  if (isShort(ownText(element))) ways.push({ text: ownText(element) });
  return ways;
}

// From the nearest. A row is known by one of its cells, since others may hold dates and counts.
function* waysToNameWhatHolds(element) {
  for (const holder of [...lineage(element)].slice(1)) {
    const role = roleOf(holder);
    if (!role || role === 'cell') continue;
    const lines = role === 'row' ? cellTexts(holder) : [labelOf(holder), plain(shownText(holder).split('\n', 1)[0])];
    for (const name of lines.filter(isShort)) yield { role: { role, name } };
    if (['dialog', 'navigation', 'banner', 'contentinfo', 'toolbar'].includes(role))
      yield { role: { role, name: null } };
    if (role === 'main') yield { css: 'main' };
  }
}

function selectorsOf(element) {
  const selectors = [];
  for (const attribute of ['data-testid', 'id', 'name', 'aria-label', 'href', 'type']) {
    const value = element.getAttribute(attribute);
    if (value && !GENERATED.test(value)) selectors.push(`${element.localName}[${attribute}=${JSON.stringify(value)}]`);
  }
  return selectors;
}

function writtenTarget(parts) {
  const written = ({ role, text, label, css }) => {
    if (role) return role.name === null ? role.role : `${role.role} ${JSON.stringify(role.name)}`;
    return css ?? (label === undefined ? `text ${JSON.stringify(text)}` : `label ${JSON.stringify(label)}`);
  };
  return parts.map(written).join(' >> ').toWellFormed();
}
