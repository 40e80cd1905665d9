// The browser's storage. A user may have turned it off, and a value then lasts until the next reload.

/** `storage` is "localStorage" or "sessionStorage": a name, since even looking the object up can throw. */
export function remembered(storage, key) {
  const using = (use) => {
    try {
      return use(window[storage]);
    } catch {
      return null;
    }
  };
  return {
    get: () => using((kept) => kept.getItem(key)),
    set: (value) => using((kept) => (value === null ? kept.removeItem(key) : kept.setItem(key, value))),
  };
}
