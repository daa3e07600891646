// What Rust calls. Each function looks once; Rust repeats a query whose answer is `waiting`.

function withFrames(element, textOf) {
  const frames = [];
  return { text: shownText(element, frames, textOf), frames: frames.map(hold) };
}

// Each is about the one element that a target means.
const QUERIES = {
  text: (element) => withFrames(element),
  snapshot: (element, { framePath, firstNumber }) => takeSnapshot(element, framePath, firstNumber),
  frame(element) {
    if (!isFrame(element)) throw unfit('is not a frame');
    return hold(element);
  },
  isChecked(element) {
    if (isChecked(element) === null) throw unfit('is not a checkbox or radio button');
    return { held: hold(element), isChecked: isChecked(element) };
  },
  locate: hold,
  corners: cornersOf,
  cornersInParent: (frame, { corners }) => (cornersOf(frame), corners.map((corner) => inParent(frame, corner))),
  pointInParent: reachablePointInParent,
};

// These lead to input, so a reference must still mean what it did.
const ACTIONS = {
  aim: aimAt,
  hold,
  aimForDrop,
  prepareClick,
  focus,
  prepareFill,
  select: choose,
  fileField: fileFieldOf,
  scroll,
  async scrollIntoView(element) {
    element.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });
    await nextFrame();
  },
};

function takeSnapshot(root, framePath, firstNumber) {
  nextNumber = Math.max(nextNumber, firstNumber);
  return snapshot(root, framePath);
}

function requireParsed() {
  if (document.readyState === 'loading') throw waiting('finish loading');
}

function observed(element, { wantsText, isAsWritten }) {
  // A code editor draws only the lines in view, so what it shows is not its value.
  const hidesValue = isSecret(element.control ?? element) || isCodeEditor(element);
  return {
    ...(wantsText ? withFrames(element, isAsWritten ? writtenText : drawnText) : { text: '', frames: [] }),
    value: hidesValue ? null : (valueOf(element)?.toWellFormed() ?? null),
    optionValue: element.localName === 'select' ? element.value.toWellFormed() : null,
    isChecked: isChecked(element),
  };
}

const FUNCTIONS = {
  async ask(parts, query) {
    const isForAction = query.name in ACTIONS;
    const element = findOne(parts, { isForAction, mayBeHidden: query.name === 'fileField' });
    return (isForAction ? ACTIONS : QUERIES)[query.name](element, query);
  },

  // Every shown match, for `expect`. A reference that has gone is no match.
  observe(parts, options) {
    const isGone = 'reference' in parts[0] && findReference(parts[0].reference, false).problem;
    const { elements, frames } = isGone ? { elements: [], frames: [] } : findAll(parts, { wantsAll: true });
    if (options.mustBeOne && elements.length > 1) throw ambiguous(elements);
    return { matches: elements.map((element) => observed(element, options)), frames };
  },

  lastingTarget(parts, query) {
    const element = findOne(parts, { isForAction: query.isForAction, mayBeHidden: query.mayBeHidden });
    return lastingTarget(element, parts);
  },

  pageText: (isAsWritten) =>
    document.body ? withFrames(document.body, isAsWritten ? writtenText : drawnText) : { text: '', frames: [] },
  parsedPageText: () => (requireParsed(), FUNCTIONS.pageText()),
  pageSnapshot(framePath, firstNumber) {
    requireParsed();
    return takeSnapshot(document.body, framePath, firstNumber);
  },
  referenceOf(parts, firstNumber) {
    nextNumber = Math.max(nextNumber, firstNumber);
    return referenceFor(findOne(parts));
  },
  scrollPage: (to) => scroll(null, { to }),

  status(patienceMs) {
    const isLoading = document.readyState === 'loading';
    const isAppearing = isAnythingAppearing(patienceMs);
    const notices = isLoading || isAppearing ? [] : newNotices();
    return { url: location.href, title: plain(document.title).toWellFormed(), isLoading, isAppearing, notices };
  },

  hasClickLanded,
  nextTask: () => nextTask().then(stopWatchingTimers),
  watchTimers,
  timeToLastDebounce,
  nextFrame,
  focusField,
  finishFill,
  pasteIntoEditor,
  copyFromEditor,
  look,
};

// With `patienceMs`, the status comes with the answer.
async function call(name, parameters, getEventListeners, patienceMs, wantsExact) {
  // Having DevTools lend it takes longer than a small page's whole snapshot, so it is kept.
  listenersOf ??= getEventListeners;
  isExact = wantsExact;
  try {
    const done = (await FUNCTIONS[name](...parameters)) ?? null;
    return { answer: { done }, status: patienceMs === null ? null : FUNCTIONS.status(patienceMs) };
  } catch (thrown) {
    if (thrown instanceof Answer) return { answer: thrown.answer };
    throw thrown;
  } finally {
    forgetMemos();
  }
}

const entry = {
  // Another call may have been left waiting, with what it knew of the page as it was then.
  call: (...given) => (forgetMemos(), call(...given)),
  heldElement: (index) => held[index]?.deref(),
};
