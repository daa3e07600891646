// Runs before a visited page's own scripts, and keeps count of their timers. A page with one that is due has not settled.
(() => {
  const now = performance.now.bind(performance);
  // When each is due, by its id. Frames are numbered apart from timers.
  const timers = new Map();
  const frames = new Map();

  function countSetting(name, pending) {
    function apply(set, self, [callback, ...rest]) {
      const schedule = () => pending.set(id, now() + (Number(rest[0]) || 0));
      function fire(...values) {
        if (name === 'setInterval') schedule();
        else pending.delete(id);
        return Reflect.apply(callback, this, values);
      }
      // A callback that is text stays counted, which only makes the visit longer.
      const id = Reflect.apply(set, self, [typeof callback === 'function' ? fire : callback, ...rest]);
      schedule();
      return id;
    }
    window[name] = new Proxy(window[name], { apply });
  }

  function countClearing(name, pending) {
    function apply(clear, self, [id]) {
      pending.delete(id);
      return Reflect.apply(clear, self, [id]);
    }
    window[name] = new Proxy(window[name], { apply });
  }

  countSetting('setTimeout', timers);
  countSetting('setInterval', timers);
  countSetting('requestAnimationFrame', frames);
  countClearing('clearTimeout', timers);
  countClearing('clearInterval', timers);
  countClearing('cancelAnimationFrame', frames);

  window[Symbol.for('readyproof.timers')] = {
    untilNext() {
      const due = [...timers.values(), ...frames.values()];
      if (due.length === 0) return null;
      const earliest = due.reduce((one, other) => Math.min(one, other));
      return Math.max(0, Math.round(earliest - now()));
    },
  };
})();
