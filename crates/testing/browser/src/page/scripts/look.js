// Gathers what a visit reports, and judges nothing.

const TYPED_FIELDS = ['email', 'number', 'password', 'tel', 'text'];

function look(selector) {
  const text = document.body ? shownText(document.body) : '';
  const heading = [...matchesIn(document, 'h1, h2')].map((each) => shownText(each)).find(Boolean) ?? '';
  return {
    url: location.href,
    status: performance.getEntriesByType('navigation')[0]?.responseStatus || null,
    isLoading: document.readyState !== 'complete',
    nextChangeMs: nextChangeMs(),
    content: {
      text,
      selectedText:
        selector === null
          ? text
          : ([...matchesIn(document, selector)].map((each) => shownText(each)).find(Boolean) ?? ''),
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
  const frames = [...matchesIn(document, 'iframe')].filter(isFieldShown);
  const framed = frames.flatMap((frame) => [...(frame.contentDocument?.querySelectorAll('input') ?? [])]);
  const takesText = (field) => TYPED_FIELDS.includes(field.type) && !field.readOnly && isFieldShown(field);
  const fields = [...matchesIn(document, 'input'), ...framed].filter(takesText);
  return [...new Set(fields.map((field) => field.form))].map((form) => ({
    text: form ? shownText(form) : pageText,
    buttons: [...(form?.elements ?? matchesIn(document, 'button'))]
      .filter(isButton)
      .map(captionOf)
      .join('\n')
      .toWellFormed(),
    fields: fields.filter((field) => field.form === form).map(describedField),
  }));
}

const isButton = (control) => ['submit', 'button'].includes(control.type) && isShown(control);
const captionOf = (button) => (button.matches('input') ? button.value : shownText(button));

// Never its value, which may be a password.
function describedField(field) {
  const labels = [...field.labels].map((each) => shownText(each));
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
