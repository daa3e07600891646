// Runs inside the page, after elements.js. It reads the text that a person could see, if need be by scrolling.

// Anything smaller cannot be read. Text for screen readers is commonly squeezed into one pixel.
const MIN_PIXELS = 2;
const MIN_OPACITY = 0.05;

// oxlint-disable-next-line no-unused-vars -- called from look.js
function shownText(element) {
  if (element.matches('title')) return element.textContent;
  const surroundings = surroundingsOf(element);
  return surroundings ? piecesOf(element, surroundings).join('').trim().toWellFormed() : '';
}

// What an element's ancestors leave of it: an opacity, and the areas that its kinds of position are clipped to.
// It is null if they leave nothing.
function surroundingsOf(element) {
  const page = scrollableArea(viewport(), document.scrollingElement ?? document.documentElement);
  let surroundings = { opacity: 1, inFlow: page, absolute: page, fixed: viewport() };
  const outermostFirst = [...lineage(element)].slice(1).reverse();
  for (const ancestor of outermostFirst) {
    surroundings = inside(ancestor, surroundings);
    if (!surroundings) return null;
  }
  return surroundings;
}

// The surroundings that an element gives its children, or null if it hides them.
function inside(element, outer) {
  const style = getComputedStyle(element);
  if (style.display === 'contents') return outer;
  const opacity = outer.opacity * Number(style.opacity);
  if (!element.checkVisibility() || opacity < MIN_OPACITY || isStyledAway(style)) return null;
  const inFlow = clipped(outer[style.position] ?? outer.inFlow, element, style);
  const isTransformed = style.transform !== 'none';
  return {
    opacity,
    inFlow,
    absolute: isTransformed || style.position !== 'static' ? inFlow : outer.absolute,
    fixed: isTransformed ? inFlow : outer.fixed,
  };
}

const isStyledAway = (style) =>
  style.contentVisibility === 'hidden' ||
  /^rect\(([01]px,? ?){4}\)$/.test(style.clip) ||
  /^(inset\((50|100)%|(circle|ellipse)\(0(px|%)?[ )]|polygon\((0(px|%)?[, ]*)+\))/.test(style.clipPath) ||
  style.filter.includes('opacity(0)');

const viewport = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });

const overlap = (one, other) => ({
  left: Math.max(one.left, other.left),
  top: Math.max(one.top, other.top),
  right: Math.min(one.right, other.right),
  bottom: Math.min(one.bottom, other.bottom),
});

const isLegible = ({ left, top, right, bottom }) => right - left >= MIN_PIXELS && bottom - top >= MIN_PIXELS;

// All that scrolling can bring into `area`.
function scrollableArea(area, scroller) {
  const spareWidth = scroller.scrollWidth - scroller.clientWidth;
  const spareHeight = scroller.scrollHeight - scroller.clientHeight;
  // Right-to-left text and reversed flex boxes scroll backwards from their start.
  const { direction, flexDirection } = getComputedStyle(scroller);
  const left = area.left - scroller.scrollLeft - (direction === 'rtl' ? spareWidth : 0);
  const top = area.top - scroller.scrollTop - (flexDirection === 'column-reverse' ? spareHeight : 0);
  return { left, top, right: area.right + spareWidth, bottom: area.bottom + spareHeight };
}

function clipped(area, element, { display, overflowX, overflowY }) {
  // The overflow of these two belongs to the viewport.
  if (display === 'inline' || element.matches('html, body')) return area;
  if (overflowX === 'visible' && overflowY === 'visible') return area;
  const box = overlap(area, element.getBoundingClientRect());
  if (!isLegible(box)) return box;
  const scrolled = scrollableArea(box, element);
  const limitOf = (overflow) => ({ visible: area, auto: scrolled, scroll: scrolled })[overflow] ?? box;
  const { left, right } = limitOf(overflowX);
  const { top, bottom } = limitOf(overflowY);
  return { left, top, right, bottom };
}

function piecesOf(element, outer) {
  const surroundings = inside(element, outer);
  if (!surroundings) return [];
  if (element.matches('br')) return ['\n'];
  if (element.matches('select')) {
    return isFieldShown(element) ? [...element.selectedOptions].map(({ label }) => `\n${label}\n`) : [];
  }
  const pieces = drawnChildren(element).flatMap((child) => {
    if (child.nodeType === Node.ELEMENT_NODE) return piecesOf(child, surroundings);
    if (child.nodeType !== Node.TEXT_NODE) return [];
    const isBlank = child.data.trim() === '';
    return isBlank || isTextShown(child, element, surroundings) ? [child.data.replace(/\s+/g, ' ')] : [];
  });
  return /^(inline|contents)/.test(getComputedStyle(element).display) ? pieces : ['\n', ...pieces, '\n'];
}

function drawnChildren(element) {
  if (element.matches('details:not([open])')) return [...element.querySelectorAll(':scope > summary')];
  if (element.matches('slot') && element.assignedNodes().length > 0) return element.assignedNodes();
  return [...(element.shadowRoot ?? element).childNodes];
}

// A field's own opacity is not looked at: a box for a code is often transparent, over a picture of its digits.
function isFieldShown(field) {
  const surroundings = field.checkVisibility({ visibilityProperty: true }) && surroundingsOf(field);
  if (!surroundings) return false;
  const area = surroundings[getComputedStyle(field).position] ?? surroundings.inFlow;
  return isLegible(overlap(area, field.getBoundingClientRect()));
}

function isTextShown(text, parent, { inFlow, opacity }) {
  const style = getComputedStyle(parent);
  if (style.visibility !== 'visible' || parseFloat(style.fontSize) < MIN_PIXELS) return false;
  const range = new Range();
  range.selectNodeContents(text);
  const box = [...range.getClientRects()].map((line) => overlap(line, inFlow)).find(isLegible);
  if (!box) return false;
  const centre = { x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 };
  return hasInk(parent, style, opacity, centre) && !isCovered(parent, centre);
}

function alphaOf(colour) {
  const [, alpha = 1] = /(?:^rgba\(.*,|\/) ([\d.e-]+)\)$/.exec(colour) ?? [];
  return Number(alpha);
}

// Whether the text stands out from what is behind it.
function hasInk(parent, style, opacity, centre) {
  if (style.textShadow !== 'none' || parseFloat(style.webkitTextStrokeWidth) > 0) return true;
  const colour = parent instanceof SVGElement ? style.fill : style.webkitTextFillColor;
  if (alphaOf(colour) * opacity >= MIN_OPACITY)
    return colour !== backgroundBehind(parent) || hasBackdrop(parent, centre);
  // A gradient is painted through transparent text.
  return [...lineage(parent)].some((each) => getComputedStyle(each).backgroundClip === 'text');
}

// Null if it is not one plain colour.
function backgroundBehind(element) {
  for (const each of lineage(element)) {
    const { backgroundColor, backgroundImage } = getComputedStyle(each);
    if (backgroundImage !== 'none') return null;
    if (alphaOf(backgroundColor) > 0) return backgroundColor;
  }
  return getComputedStyle(element).colorScheme.includes('dark') ? null : 'rgb(255, 255, 255)';
}

// White text on a white page is still seen if a picture or a shape lies between them.
function hasBackdrop(element, { x, y }) {
  const ancestors = [...lineage(element)];
  const isDecorated = (each) => ['::before', '::after'].some((part) => getComputedStyle(each, part).content !== 'none');
  const stack = element.getRootNode().elementsFromPoint(x, y);
  return ancestors.some(isDecorated) || stack.some((each) => !ancestors.includes(each));
}

function isCovered(element, { x, y }) {
  const isInView = x >= 0 && y >= 0 && x < innerWidth && y < innerHeight;
  if (!isInView) {
    const curtain = document.elementsFromPoint(innerWidth / 2, innerHeight / 2).find(isCurtain);
    return curtain !== undefined && ![...lineage(element)].includes(curtain);
  }
  const stack = element.getRootNode().elementsFromPoint(x, y);
  const above = stack.slice(0, Math.max(0, stack.indexOf(element)));
  // Text can be scrolled out from under a bar that is pinned to the viewport.
  return above.some((each) => !element.contains(each) && (isCurtain(each) || (isOpaque(each) && !isPinned(each))));
}

const isPinned = (element) =>
  [...lineage(element)].some((each) => ['fixed', 'sticky'].includes(getComputedStyle(each).position));

const isOpaque = (element) =>
  alphaOf(getComputedStyle(element).backgroundColor) === 1 &&
  [...lineage(element)].every((each) => getComputedStyle(each).opacity === '1');

// It hides the whole page, as a loading screen does.
function isCurtain(element) {
  const { width, height } = element.getBoundingClientRect();
  const fillsViewport = width >= innerWidth && height >= innerHeight;
  return fillsViewport && getComputedStyle(element).position === 'fixed' && isOpaque(element);
}
