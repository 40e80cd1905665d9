// The browser's Back closes the reader, and leaves the tab under it alone.
//
// Opening adds one entry to the history, with the same address, so going back from it starts no routing. Closing by
// other means does not take the entry away: history.back() acts later, and would race with the user's next click. The
// spent entry serves the next opening, and Back passes over it.

let current = history.state?.step ?? null; // The step that was last added or stood on.
let spentAt = history.state?.isReader ? location.href : null; // The address, while that is a spent entry's.

/** The entry under the reader's has the same `step`. */
export function addStep() {
  spentAt = null;
  if (history.state?.isReader) return;
  const step = Math.random();
  history.replaceState({ ...history.state, step }, "");
  history.pushState({ ...history.state, isReader: true }, "");
  current = step;
}

export function spendStep() {
  spentAt = history.state?.isReader ? location.href : null;
}

/** `goBack` says whether the reader stays open. Call this before listening for a change of address. */
export function onBack(isOpen, goBack) {
  let isOurs = false;
  addEventListener("popstate", ({ state }) => {
    const [isUnder, left] = [state?.step === current && !state.isReader, spentAt];
    if (state?.isReader) current = state.step;
    isOurs = isUnder && isOpen();
    // Later, since the browser is about to move the focus to what the address names.
    if (isOurs) setTimeout(() => goBack() && history.forward());
    else if (isUnder && left === location.href) history.back();
    spendStep();
  });
  // The tab may have changed its address under the open reader, as a conversation does when it is first stored.
  addEventListener("hashchange", (event) => {
    if (!isOurs) return;
    event.stopImmediatePropagation();
    history.replaceState(history.state, "", event.oldURL);
  });
}
