// What is typed into a field.

const PAUSE = 250; // Milliseconds: longer than the gap between two keys.

/** Names with commas between them. A directory's name, such as CN=hr,DC=example, keeps its own commas. */
export function namesIn(field) {
  return field.value.split(/,(?!\w+=)/).map((name) => name.trim()).filter(Boolean);
}

/** Call `then` whenever the typing pauses. */
export function onTyped(element, then) {
  let timer;
  element.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(then, PAUSE);
  });
}
