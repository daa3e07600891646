// The one definition of "shown": what a person could see, if need be by scrolling.

// Anything smaller cannot be read. Text for screen readers is commonly squeezed into one pixel.
const MIN_PIXELS = 2;
const MIN_OPACITY = 0.05;

function isShown(element) {
  // A title is shown without being rendered, and an option wherever its list is.
  if (element.localName === 'title' && !(element instanceof SVGElement)) return true;
  if (element.matches('option, optgroup'))
    return element.closest('select') !== null && isShown(element.closest('select'));
  if (element.matches('input, textarea, select')) return isFieldShown(element);
  const own = insideOf(element);
  if (!own || !isLegible(own.inFlow) || styleOf(element).visibility !== 'visible') return false;
  const box = element.getBoundingClientRect();
  // An element with no size of its own may still hold things that overflow it.
  const hasNoSize = box.width === 0 || box.height === 0;
  return hasNoSize || isLegible(overlap(areaOf(element), box)) || shownText(element) !== '';
}

// A field's own opacity is not looked at: a box for a code is often transparent, over a picture of its digits.
function isFieldShown(field) {
  if (!field.checkVisibility({ visibilityProperty: true }) || !surroundingsOf(field)) return false;
  return isLegible(overlap(areaOf(field), field.getBoundingClientRect()));
}

// What an element's ancestors leave of it: an opacity, and the areas that its kinds of position are clipped to.
// It is null if they leave nothing.
function surroundingsOf(element) {
  const parent = parentOf(element);
  if (!parent) return pageSurroundings(document);
  // A modal dialog or a popover is drawn above the page, wherever it stands in it.
  const mayBeOnTop = element.localName === 'dialog' || element.popover;
  return mayBeOnTop && element.matches(':modal, :popover-open') ? pageSurroundings(document) : insideOf(parent);
}

const pageSurroundings = memoised(() => {
  const page = scrollableArea(viewport(), document.scrollingElement ?? document.documentElement);
  return { opacity: 1, inFlow: page, absolute: page, fixed: viewport() };
});

function areaOf(element) {
  const outer = surroundingsOf(element);
  return outer[styleOf(element).position] ?? outer.inFlow;
}

// The surroundings that an element gives its children, or null if it hides them.
const insideOf = memoised((element) => {
  const outer = surroundingsOf(element);
  if (!outer) return null;
  const style = styleOf(element);
  if (!element.checkVisibility()) return style.display === 'contents' ? outer : null;
  const opacity = outer.opacity * Number(style.opacity);
  if (opacity < MIN_OPACITY || isStyledAway(style)) return null;
  const { position } = style;
  const inFlow = clipped(outer[position] ?? outer.inFlow, element, style);
  const isTransformed = style.transform !== 'none';
  return {
    opacity,
    inFlow,
    absolute: isTransformed || position !== 'static' ? inFlow : outer.absolute,
    fixed: isTransformed ? inFlow : outer.fixed,
  };
});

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
  const { direction, flexDirection } = styleOf(scroller);
  const left = area.left - scroller.scrollLeft - (direction === 'rtl' ? spareWidth : 0);
  const top = area.top - scroller.scrollTop - (flexDirection === 'column-reverse' ? spareHeight : 0);
  return { left, top, right: area.right + spareWidth, bottom: area.bottom + spareHeight };
}

function clipped(area, element, style) {
  if (style.overflow === 'visible') return area;
  // The overflow of these two belongs to the viewport.
  if (style.display === 'inline' || element === document.documentElement || element === document.body) return area;
  const box = overlap(area, element.getBoundingClientRect());
  if (!isLegible(box)) return box;
  const scrolled = scrollableArea(box, element);
  const limitOf = (overflow) => ({ visible: area, auto: scrolled, scroll: scrolled })[overflow] ?? box;
  const { left, right } = limitOf(style.overflowX);
  const { top, bottom } = limitOf(style.overflowY);
  return { left, top, right, bottom };
}

const textRange = new Range();

// `parent` is the element that the text is drawn in.
function isTextShown(text, parent) {
  const surroundings = insideOf(parent);
  const style = styleOf(parent);
  if (!surroundings || style.visibility !== 'visible' || parseFloat(style.fontSize) < MIN_PIXELS) return false;
  textRange.selectNodeContents(text);
  for (const line of textRange.getClientRects()) {
    const box = overlap(line, surroundings.inFlow);
    if (!isLegible(box)) continue;
    const centre = { x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 };
    return hasInk(parent, style, surroundings.opacity, centre) && !isCovered(parent, centre);
  }
  return false;
}

function alphaOf(colour) {
  const [, alpha = 1] = /(?:^rgba\(.*,|\/) ([\d.e-]+)\)$/.exec(colour) ?? [];
  return Number(alpha);
}

// Whether the text stands out from what is behind it.
function hasInk(parent, style, opacity, centre) {
  const colour = parent instanceof SVGElement ? style.fill : style.webkitTextFillColor;
  const isInked = alphaOf(colour) * opacity >= MIN_OPACITY;
  if (isInked && colour !== backgroundBehind(parent)) return true;
  if (style.textShadow !== 'none' || parseFloat(style.webkitTextStrokeWidth) > 0) return true;
  if (isInked) return hasBackdrop(parent, centre);
  // A gradient is painted through transparent text.
  return [...lineage(parent)].some((each) => styleOf(each).backgroundClip === 'text');
}

// Null if it is not one plain colour.
const backgroundBehind = memoised((element) => {
  const style = styleOf(element);
  if (style.backgroundImage !== 'none') return null;
  if (alphaOf(style.backgroundColor) > 0) return style.backgroundColor;
  const parent = parentOf(element);
  if (parent) return backgroundBehind(parent);
  return style.colorScheme.includes('dark') ? null : 'rgb(255, 255, 255)';
});

// White text on a white page is still seen if a picture or a shape lies between them.
function hasBackdrop(element, { x, y }) {
  const ancestors = [...lineage(element)];
  const isDecorated = (each) => ['::before', '::after'].some((part) => getComputedStyle(each, part).content !== 'none');
  const stack = element.getRootNode().elementsFromPoint(x, y);
  return ancestors.some(isDecorated) || stack.some((each) => !ancestors.includes(each));
}

function isCovered(element, { x, y }) {
  const view = pageSurroundings(document).fixed;
  if (x < 0 || y < 0 || x >= view.right || y >= view.bottom) {
    const curtain = curtainOf(document);
    return curtain !== null && !isWithin(element, curtain);
  }
  const root = element.getRootNode();
  if (root.elementFromPoint(x, y) === element) return false;
  const stack = root.elementsFromPoint(x, y);
  const above = stack.slice(0, Math.max(0, stack.indexOf(element)));
  // Text can be scrolled out from under a bar that is pinned to the viewport.
  return above.some((each) => !element.contains(each) && (isCurtain(each) || (isOpaque(each) && !isPinned(each))));
}

const atCentreOf = memoised(() => document.elementsFromPoint(innerWidth / 2, innerHeight / 2));
const curtainOf = memoised(() => atCentreOf(document).find(isCurtain) ?? null);

const isPinned = (element) =>
  [...lineage(element)].some((each) => ['fixed', 'sticky'].includes(styleOf(each).position));

const isOpaque = (element) =>
  alphaOf(styleOf(element).backgroundColor) === 1 &&
  [...lineage(element)].every((each) => styleOf(each).opacity === '1');

// It hides the whole page, as a loading screen does.
const isCurtain = (element) => fillsViewport(element) && isOpaque(element);

function fillsViewport(element) {
  if (styleOf(element).position !== 'fixed') return false;
  const { width, height } = element.getBoundingClientRect();
  return width >= innerWidth && height >= innerHeight;
}
