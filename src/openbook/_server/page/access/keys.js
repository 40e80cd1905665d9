// API keys: list, make and remove. A secret is in the page only while its dialog is open.

import { get, post } from "../shared/api.js";
import { button, byId, h, say } from "../shared/dom.js";
import { namesIn } from "../shared/fields.js";
import { moment } from "../shared/format.js";
import { iconButton } from "../shared/icons.js";
import { modal } from "../shared/modal.js";
import { session } from "../shared/session.js";
import { empty, load } from "../shared/states.js";

let changed;

const hasExpired = (key) => key.expires !== null && new Date(key.expires) <= new Date();
const isOpenBook = () => session.me.name === null;

export function startKeys(onChange) {
  changed = onChange;
  byId("new-key").addEventListener("click", make);
}

export function showKeys() {
  return load(byId("keys"), "Listing the keys", async (signal) => {
    const { keys } = await get("v1/keys", {}, signal);
    const admins = keys.filter((key) => key.admin && !hasExpired(key));
    if (keys.length) return h("ul.rows.card", { "aria-label": "Keys" }, keys.map((key) => row(key, admins)));
    return empty("No keys", isOpenBook() ? "Until there is one, this book answers only its own machine." : "A program needs one to ask.");
  });
}

function row(key, admins) {
  const sees = key.admin ? "Reads and changes everything" : `Reads as ${key.names.join(" and ") || "everyone"}`;
  const end = key.expires && `${hasExpired(key) ? "expired" : "expires"} ${moment(key.expires)}`;
  const facts = [sees, `made ${moment(key.created)}`, end].filter(Boolean).join(" · ");
  return h(
    "li",
    {},
    h("span.row-words", {}, h("span.row-title", { dir: "auto" }, key.name), h("span.hint", {}, facts)),
    hasExpired(key) ? h("span.tag.warn", {}, "Expired") : key.admin && h("span.tag.good", {}, "Admin"),
    iconButton("trash", `Remove the key ${key.name}`, () => remove(key, admins.filter((one) => one !== key))),
  );
}

async function make() {
  const text = (attributes) => h("input", { autocomplete: "off", spellcheck: "false", ...attributes });
  const name = text({ required: true, placeholder: "Who or what will use it", autofocus: true });
  const names = text({ placeholder: "staff, hr", disabled: isOpenBook() });
  const admin = h("input", { type: "checkbox", checked: isOpenBook(), onchange: () => (names.disabled = admin.checked) });
  const day = h("input", { type: "date" });
  const run = () =>
    post("v1/keys", {
      name: name.value.trim(),
      names: admin.checked ? [] : namesIn(names),
      admin: admin.checked,
      expires: day.value ? new Date(`${day.value}T23:59:59`).toISOString() : null,
    });
  const content = [
    isOpenBook() && h("p.notice", {}, "The first key closes this book to everyone who has none. You will sign in with it next."),
    h("label.field", {}, "Name", name),
    h("label.field", {}, h("span", {}, "Reads as ", h("span.hint", {}, "besides everyone")), names),
    h("label.check", {}, admin, "Admin: reads and changes everything"),
    h("label.field", {}, h("span", {}, "Last day ", h("span.hint", {}, "optional")), day),
  ];
  const made = await modal({ title: "Make a key", content, actions: [{ label: "Make the key", kind: ".primary", run }] });
  if (!made) return;
  await reveal(made);
  changed(); // Only now: after a first key, this asks to sign in.
}

function reveal({ name, key }) {
  const secret = h("input.secret", { readonly: true, value: key, autofocus: true, onfocus: () => secret.select() });
  // A second Enter, meant for the dialog before, must not close this one unread.
  secret.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  const copied = h("p.hint", { role: "status" });
  const copy = button("", async () => {
    secret.select();
    // A page that is served without HTTPS has no clipboard.
    const done = await navigator.clipboard?.writeText(key).then(() => true, () => false);
    copied.textContent = done ? "Copied." : "It is selected. Copy it with your keyboard.";
  }, "Copy");
  const content = [
    h("p", {}, "This is the only time that it is shown. Keep it as you would a password."),
    h("div.copying", {}, h("label.field", { dir: "auto" }, `The key ${name}`, secret), copy),
    copied,
  ];
  const actions = [{ label: "I have saved it", kind: ".primary", run() {} }];
  return modal({ title: "Copy the key now", content, actions, cancel: null, dismissible: false });
}

async function remove(key, otherAdmins) {
  const isLast = key.admin && !hasExpired(key) && !otherAdmins.length;
  const willLapse = key.admin && !isLast && otherAdmins.length > 0 && otherAdmins.every((one) => one.expires);
  const understood = h("input", { type: "checkbox", required: true });
  const content = [
    h("p", {}, "Whoever uses ", h("strong", { dir: "auto" }, key.name), " is refused at once, and its conversations are deleted.", key.name === session.me.name && " You are signed in under that name."),
    willLapse && h("p.notice", {}, "Every other admin key has a last day. Make a new one before then."),
    isLast && h("p.notice", {}, "This is the last admin key. Unless an admin signs in through your provider, only a command on the server can make another."),
    isLast && h("label.check", {}, understood, "Remove it all the same"),
  ];
  const run = () => post("v1/keys/remove", { name: key.name, force: understood.checked }).then(() => true);
  const removed = await modal({ title: "Remove this key?", content, actions: [{ label: "Remove", kind: ".danger", run }] });
  if (removed) {
    say(`Removed the key ${key.name}.`);
    byId("new-key").focus(); // Its own button is about to go.
  }
  changed();
}
