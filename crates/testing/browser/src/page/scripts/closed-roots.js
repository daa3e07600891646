// Runs before a page's own scripts. A person sees what is in a closed shadow root, so we keep a way into it.
(() => {
  const closedRoots = new WeakMap();
  Object.defineProperty(window, Symbol.for('readyproof.closedRoots'), { value: closedRoots });
  function apply(attachShadow, host, options) {
    const root = Reflect.apply(attachShadow, host, options);
    if (root.mode === 'closed') closedRoots.set(host, root);
    return root;
  }
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, { apply });
})();
