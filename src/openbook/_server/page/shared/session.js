// Who is asking. A key lives in this tab's session storage and travels in a header, never in a cookie or an address.

import { byId } from "./dom.js";
import { remembered } from "./storage.js";

const stored = remembered("sessionStorage", "openbook.key");

/** `me` is the reply of /v1/me. */
export const session = { me: null };

let key = stored.get();
let asking = null;

export function credentials() {
  return key ? { Authorization: `Bearer ${key}` } : {};
}

export function signOut() {
  stored.set(null);
  location.reload();
}

/** Resolves once the server has accepted a key. Requests that are refused together share one dialog. */
export function askForKey() {
  asking ??= new Promise(showDialog).finally(() => (asking = null));
  return asking;
}

function showDialog(resolve) {
  const [dialog, field, fault] = ["sign-in", "key", "key-fault"].map(byId);
  fault.textContent = key ? "Your key has expired or was removed." : "";
  dialog.onclose = () => dialog.showModal(); // Nothing works without a key.
  dialog.onsubmit = async (event) => {
    event.preventDefault();
    const given = field.value.trim();
    const { me, message } = await holderOf(given);
    fault.textContent = message ?? "";
    if (!me) return field.select();
    key = given;
    field.value = "";
    stored.set(key);
    // Another person must not inherit the conversation on the screen, or the request that is waiting.
    if (session.me && identity(me) !== identity(session.me)) return location.reload();
    dialog.onclose = null;
    dialog.close();
    resolve();
  };
  dialog.showModal();
}

async function holderOf(given) {
  const refused = { message: "That key was not accepted. Check that you copied all of it." };
  if (!/^[!-~]+$/.test(given)) return refused;
  try {
    const response = await fetch("v1/me", { headers: { Authorization: `Bearer ${given}` } });
    if (response.status === 401) return refused;
    const body = await response.json();
    return response.ok ? { me: body } : body.error;
  } catch {
    return { message: "The server can't be reached. Try again." };
  }
}

function identity({ name, names, admin }) {
  return JSON.stringify([name, names, admin]);
}
