// Suggests targets for a sign-in form, or else for the link to one. No field's content is read.
(() => {
  const SIGN_IN = /\b(sign|log)[ _-]?(in|on)\b/i;
  const shown = (selector, within = document) =>
    [...within.querySelectorAll(selector)].filter((each) => each.checkVisibility({ visibilityProperty: true }));
  const tidy = (text) => (text ?? '').replace(/\s+/g, ' ').trim();
  const byName = (kind, name) => (name ? [`${kind} ${JSON.stringify(name)}`] : []);
  const byAttribute = (element, name) =>
    element.getAttribute(name) ? [`${element.localName}[${name}=${JSON.stringify(element.getAttribute(name))}]`] : [];
  const wordsOf = (element) =>
    tidy(element.ariaLabel || (element.localName === 'input' ? element.value : element.innerText));

  function ofField(field) {
    const label = tidy(field.ariaLabel || field.labels[0]?.innerText || field.placeholder).replace(/ ?[:*]$/, '');
    return [...byName('textbox', label), ...['name', 'id', 'type'].flatMap((name) => byAttribute(field, name))];
  }

  const passwords = shown('input[type=password]');
  // A form that makes an account asks for a new password, or for one twice.
  const password = passwords.find(
    (field) =>
      field.autocomplete !== 'new-password' && passwords.filter(({ form }) => form === field.form).length === 1,
  );
  if (password) {
    const form = password.form ?? document;
    const fields = shown('input', form);
    const name = fields.slice(0, fields.indexOf(password)).findLast(({ type }) => /^(text|email|tel)$/.test(type));
    const buttons = shown('button, input[type=submit]', form).filter(({ type }) => type === 'submit');
    // Without a form, any button of the page could be meant.
    const exact = buttons.find((button) => /^(sign|log) ?(in|on)$/i.test(wordsOf(button)));
    const submit = exact ?? (password.form && buttons.length === 1 ? buttons[0] : undefined);
    return {
      name: name ? ofField(name) : [],
      password: ofField(password),
      submit: submit ? byName('button', wordsOf(submit)) : [],
    };
  }

  const links = shown('a[href], button');
  const link = links.find((each) => SIGN_IN.test(wordsOf(each))) ?? links.find((each) => SIGN_IN.test(each.pathname));
  if (!link) return {};
  const target = byName(link.localName === 'a' ? 'link' : 'button', wordsOf(link));
  const landmark = link.closest('header, nav, main, footer')?.localName;
  return { link: [...target, ...(landmark ? target.map((each) => `${landmark} >> ${each}`) : [])] };
})();
