// Who is asking: the holder of a key, or a user whom the provider signed in.
// A key lives in this tab's session storage and travels in a header. A user's cookie is out of any script's reach.

import { byId } from "./dom.js";
import { remembered } from "./storage.js";

const stored = remembered("sessionStorage", "openbook.key");
const place = remembered("sessionStorage", "openbook.place"); // Where the user was going, while at the provider.
const unsent = remembered("sessionStorage", "openbook.unsent");
const otherTabs = new BroadcastChannel(`openbook ${location.pathname}`);
const LOOK_EVERY = 1000; // Milliseconds, while the user signs in in another window.

/** `me` is the reply of /v1/me. */
export const session = { me: null };

let key = stored.get();
let asking = null;

if (place.get() && !location.hash) history.replaceState(null, "", place.get());
place.set(null);
otherTabs.onmessage = () => key || leave();

/** The question that is being typed. It outlasts a reload, but only for the person who typed it. */
export const draft = {
  get() {
    const { identity, text } = JSON.parse(unsent.get()) ?? {};
    return identity === session.me.identity ? text : "";
  },
  set: (text) => unsent.set(text ? JSON.stringify({ identity: session.me.identity, text }) : null),
};

export function credentials() {
  if (key) return { Authorization: `Bearer ${key}` };
  return session.me?.csrf ? { "X-CSRF-Token": session.me.csrf } : {};
}

export async function signOut() {
  if (!key) {
    const { me } = await holderOf({}); // Another tab may have signed in again since.
    const headers = { "X-CSRF-Token": (me ?? session.me).csrf };
    const response = await fetch("v1/auth/sign-out", { method: "POST", headers }).catch(() => null);
    if (!response?.ok) return alert("You are still signed in, because the server did not answer. Try again.");
    otherTabs.postMessage("signed out");
  }
  stored.set(null);
  leave();
}

/** For a request that was refused with these headers. Resolves to whether another try is worth it. */
export async function signIn(sent) {
  const isNew = () => Object.entries(credentials()).some(([name, value]) => sent[name] !== value);
  if (isNew()) return true;
  // Requests that are refused together share one dialog.
  asking ??= findOut().finally(() => (asking = null));
  await asking;
  return isNew();
}

async function findOut() {
  const { me } = key || !session.me ? {} : await holderOf({}); // Another tab may have signed in again.
  if (me) return new Promise((resolve) => become(me, resolve));
  const ways = await fetch("v1/auth").then((response) => response.json()).catch(() => ({}));
  return new Promise((resolve) => showDialog(ways.url, resolve));
}

/** `home` is the page's address as the provider knows it, if there is a provider. */
function showDialog(home, resolve) {
  const [dialog, form, field, fault] = ["sign-in", "by-key", "key", "key-fault"].map(byId);
  let looking, aside;
  const done = () => {
    clearInterval(looking);
    aside?.close();
    dialog.onclose = null;
    dialog.close();
    resolve();
  };
  const showForm = (shown) => {
    form.hidden = !shown;
    byId("to-key").hidden = shown;
  };

  byId("sign-in-title").textContent = !home ? "This book needs a key" : session.me ? "Sign in again" : "Sign in";
  byId("provider-hint").textContent = session.me
    ? "Your sign-in has ended. What you were doing waits here."
    : "You will see the documents that your account may read.";
  byId("by-provider").hidden = !home;
  byId("use-key").classList.toggle("primary", !home);
  showForm(!home || Boolean(key));
  fault.textContent = key ? "Your key has expired or was removed." : "";

  byId("to-key").onclick = () => {
    showForm(true);
    field.focus();
  };
  byId("to-provider").onclick = () => {
    stored.set((key = null));
    // The cookie will belong to that address, and what this tab remembers belongs to this one.
    if (new URL(home).origin !== location.origin) return location.assign(home + location.hash);
    const address = `${home}v1/auth/sign-in`;
    aside = session.me && open(`${address}?aside`);
    if (!aside) {
      place.set(location.hash);
      return location.assign(address);
    }
    looking ??= setInterval(() => holderOf({}).then(({ me }) => me && become(me, done)), LOOK_EVERY);
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const given = field.value.trim();
    const { me, message } = /^[!-~]+$/.test(given) ? await holderOf({ Authorization: `Bearer ${given}` }) : {};
    fault.textContent = me ? "" : (message ?? "That key was not accepted. Check that you copied all of it.");
    if (!me) return field.select();
    field.value = "";
    stored.set((key = given));
    become(me, done);
  };
  dialog.onclose = () => dialog.showModal(); // Nothing works until the server knows us.
  dialog.showModal();
}

/** Another person must not inherit what is on the screen, or the request that is waiting. */
function become(me, goOn) {
  const rights = ({ names, admin }) => JSON.stringify([names, admin]);
  if (session.me && me.identity !== session.me.identity) return leave();
  if (session.me && rights(me) !== rights(session.me)) return location.reload();
  session.me &&= me;
  goOn();
}

/** Past the tab's name, the address may hold the last user's question. */
function leave() {
  unsent.set(null);
  history.replaceState(null, "", location.pathname + location.hash.split(/[/?]/)[0]);
  location.reload();
}

async function holderOf(headers) {
  try {
    const response = await fetch("v1/me", { headers });
    if (response.status === 401) return {};
    const body = await response.json();
    return response.ok ? { me: body } : body.error;
  } catch {
    return { message: "The server can't be reached. Try again." };
  }
}
