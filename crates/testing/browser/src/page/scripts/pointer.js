// Where the mouse has to go to reach an element.

const GEOMETRY = /transform|translate|scale|rotate|top|left|right|bottom|margin|width|height/i;
const APPEARANCE = /opacity|visibility/i;

// The animations that will end, and that change one of `properties`.
function animationsOf(properties) {
  const isEnding = ({ playState, effect }) =>
    playState === 'running' && effect.getComputedTiming().endTime !== Infinity;
  const changes = ({ effect }) =>
    effect
      .getKeyframes()
      .some((frame) => Object.keys(frame).some((name) => name !== 'computedOffset' && properties.test(name)));
  return document.getAnimations().filter((animation) => isEnding(animation) && changes(animation));
}

const isMoving = (element) => animationsOf(GEOMETRY).some(({ effect }) => effect.target?.contains(element));

function isAnythingAppearing(withinMs) {
  const endsSoon = ({ effect, currentTime }) => effect.getComputedTiming().endTime - currentTime < withinMs;
  return animationsOf(GEOMETRY).some(endsSoon) || animationsOf(APPEARANCE).some(endsSoon);
}

function receives(element, { x, y }) {
  const root = element.getRootNode();
  const hit = root.elementFromPoint(x, y);
  // Text that is slotted into a component is reported as the component itself.
  return isWithin(hit, element) || (hit === root.host && element.querySelector('slot') !== null);
}

// As fractions of its width and height. A person aims at the middle, or else at a part that is not covered.
const AIMS = [
  [0.5, 0.5],
  [0.5, 0.85],
  [0.5, 0.15],
  [0.15, 0.5],
  [0.85, 0.5],
];

// A point at which the element would get the mouse as the page is scrolled now.
function pointOn(element) {
  for (const [across, down] of AIMS) {
    for (const whole of element.getClientRects()) {
      const box = overlap(whole, viewport());
      if (box.right <= box.left || box.bottom <= box.top) continue;
      const point = { x: box.left + (box.right - box.left) * across, y: box.top + (box.bottom - box.top) * down };
      if (receives(element, point)) return point;
    }
  }
  return null;
}

// A sticky header can cover the middle of the area that scrolls, so its ends are tried too.
function scrollToPointOn(element) {
  let point = pointOn(element);
  for (const place of ['center', 'end', 'start']) {
    if (point) break;
    element.scrollIntoView({ block: place, inline: place, behavior: 'instant' });
    point = pointOn(element);
  }
  return point;
}

function aimAt(element) {
  if (isMoving(element)) throw waiting('stop moving');
  const label = shownLabel(element);
  const point = scrollToPointOn(element) ?? (label && scrollToPointOn(label));
  if (!point) throw waiting(`be uncovered${coverOf(element)}`);
  return point;
}

// Names what lies over an element, for the agent that has to close it.
function coverOf(element) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const hit = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
  const around = [...lineage(hit)].filter((each) => !isWithin(element, each));
  const cover = around.findLast((each) => roleOf(each) !== null) ?? around.at(-1);
  return cover ? ` (it is under ${described(cover)})` : '';
}

// What is being dragged may lie over the place to drop it, so being uncovered is not required.
function aimForDrop(element) {
  const point = scrollToPointOn(element);
  if (point) return point;
  const { left, top, right, bottom } = overlap(element.getBoundingClientRect(), viewport());
  return { x: (left + right) / 2, y: (top + bottom) / 2 };
}

// `mustShow` is for a target by name, which a person could only click once they have seen it. Until it shows,
// Rust only moves the mouse there.
function prepareClick(element, { events, mustShow }) {
  if (isDisabled(element)) throw waiting('be enabled');
  const isShowing = !mustShow || isOffered(element);
  const point = aimAt(element);
  if (isShowing) guard([element, shownLabel(element)].filter(Boolean), events);
  return { point, isShowing };
}

function inParent(frame, point) {
  const box = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  const scale = box.width / frame.offsetWidth;
  return {
    x: box.x + (frame.clientLeft + parseFloat(style.paddingLeft) + point.x) * scale,
    y: box.y + (frame.clientTop + parseFloat(style.paddingTop) + point.y) * scale,
  };
}

// A point inside a frame, as its parent has it.
function reachablePointInParent(frame, { point }) {
  if (isMoving(frame)) throw waiting('stop moving');
  if (receives(frame, inParent(frame, point))) return inParent(frame, point);
  frame.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  const { x, y } = inParent(frame, point);
  scrollBy({ left: x - innerWidth / 2, top: y - innerHeight / 2, behavior: 'instant' });
  throw waiting('be uncovered');
}

// Its corners, in the viewport.
function cornersOf(element) {
  element.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  const { left, top, right, bottom } = element.getBoundingClientRect();
  if (right - left < 1 || bottom - top < 1) throw unfit('has no size');
  return [
    { x: left, y: top },
    { x: right, y: bottom },
  ];
}

// One step leaves a little of what was in view, as Page Down does.
const SCROLL_STEP = 0.85;

// Moves the element's own content, or else that of the nearest thing around it that scrolls.
// Answers whether anything moved.
async function scroll(element, { to }) {
  const isVertical = !['left', 'right'].includes(to);
  const scrolls = (each) => {
    const hasMore = isVertical ? each.scrollHeight > each.clientHeight : each.scrollWidth > each.clientWidth;
    const overflow = styleOf(each)[isVertical ? 'overflowY' : 'overflowX'];
    return hasMore && (each === document.scrollingElement || ['auto', 'scroll'].includes(overflow));
  };
  const around = element ? lineage(element) : [document.scrollingElement, ...lineage(atCentreOf(document)[0])];
  const scroller = [...around].find(scrolls);
  if (!scroller) return false;
  const { scrollTop, scrollLeft, scrollHeight, clientHeight, clientWidth } = scroller;
  const distance = {
    top: { top: -scrollHeight },
    bottom: { top: scrollHeight },
    up: { top: -clientHeight * SCROLL_STEP },
    down: { top: clientHeight * SCROLL_STEP },
    left: { left: -clientWidth * SCROLL_STEP },
    right: { left: clientWidth * SCROLL_STEP },
  };
  scroller.scrollBy({ ...distance[to], behavior: 'instant' });
  const hasMoved = scroller.scrollTop !== scrollTop || scroller.scrollLeft !== scrollLeft;
  await nextFrame();
  return hasMoved;
}
