// Runs inside the page, after shown.js. It gathers what a visit reports, and judges nothing.

const TYPED_FIELDS = ['email', 'number', 'password', 'tel', 'text'];

// oxlint-disable-next-line no-unused-vars -- called from Rust
function look(selector) {
  const text = document.body ? shownText(document.body) : '';
  const heading = [...matches('h1, h2')].map(shownText).find(Boolean) ?? '';
  return {
    url: location.href,
    status: performance.getEntriesByType('navigation')[0]?.responseStatus || null,
    isLoading: document.readyState !== 'complete',
    nextChangeMs: nextChangeMs(),
    content: {
      text,
      selectedText: selector === null ? text : ([...matches(selector)].map(shownText).find(Boolean) ?? ''),
      heading,
      forms: shownForms(text),
    },
  };
}

// How soon the page may change by itself, the network aside. It is null if nothing is planned.
function nextChangeMs() {
  const isEnding = ({ playState, effect }) =>
    playState === 'running' && effect.getComputedTiming().endTime !== Infinity;
  const timers = window[Symbol.for('readyproof.timers')];
  // A document that is older than the visit has timers that we have not seen.
  if (!timers || document.readyState !== 'complete') return 0;
  if (document.querySelector('meta[http-equiv=refresh i]') || document.getAnimations().some(isEnding)) return 0;
  return timers.untilNext();
}

// Fields outside any form count as one form, whose text is the page's.
function shownForms(pageText) {
  const frames = [...matches('iframe')].filter(isFieldShown);
  const framed = frames.flatMap((frame) => [...(frame.contentDocument?.querySelectorAll('input') ?? [])]);
  const takesText = (field) => TYPED_FIELDS.includes(field.type) && !field.readOnly && isFieldShown(field);
  const fields = [...matches('input'), ...framed].filter(takesText);
  return [...new Set(fields.map((field) => field.form))].map((form) => ({
    text: form ? shownText(form) : pageText,
    buttons: [...(form?.elements ?? matches('button'))].filter(isButton).map(labelOf).join('\n').toWellFormed(),
    fields: fields.filter((field) => field.form === form).map(described),
  }));
}

const isButton = (control) => ['submit', 'button'].includes(control.type) && isFieldShown(control);
const labelOf = (button) => (button.matches('input') ? button.value : shownText(button));

// Never its value, which may be a password.
function described(field) {
  const labels = [...field.labels].map(shownText);
  const hints = [
    field.getAttribute('autocomplete'),
    field.name,
    field.id,
    field.placeholder,
    field.ariaLabel,
    ...labels,
  ];
  return {
    isPassword: field.type === 'password',
    takesOneCharacter: field.maxLength === 1,
    takesFewDigits: field.inputMode === 'numeric' && field.maxLength >= 4 && field.maxLength <= 8,
    hints: hints.join('\n').toWellFormed(),
  };
}
