// The tab's address: #insight/TRACE?days=7&outcome=failed&verdict=down&who=ada&words=leave&page=2.
// A trace's address keeps the filters, so that the way back leads to the same list.

const DAY = 86_400_000;

export const chosen = () => new URLSearchParams(location.hash.split("?")[1]);

/** Today's filters, with `changes`. An empty one is left out. */
export function address(trace, changes = {}) {
  const pairs = Object.entries({ ...Object.fromEntries(chosen()), ...changes }).filter(([, value]) => value);
  return `#insight${trace ? `/${trace}` : ""}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`;
}

/** A whole number from the address. What was mistyped there counts as not given. */
export function chosenCount(name) {
  return /^[1-9]\d{0,3}$/.test(chosen().get(name)) ? Number(chosen().get(name)) : null;
}

export function since() {
  return chosenCount("days") && new Date(Date.now() - chosenCount("days") * DAY).toISOString();
}

/** Change the filters without the jump to the top that a new address brings. */
export function choose(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", address(null, { page: null, ...changes }));
}

/** The address may name a value that the list lacks, and the control must still say what is in force. */
export function select(control, value, label = value) {
  if (![...control.options].some((one) => one.value === value)) control.add(new Option(label, value));
  control.value = value;
}
