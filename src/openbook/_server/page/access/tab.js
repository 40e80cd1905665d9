// The Access tab, for admins: who holds a key, and who did what.

import { showAudit, startAudit } from "./audit.js";
import { showKeys, startKeys } from "./keys.js";

export function start() {
  startKeys(() => Promise.all([showKeys(), showAudit()]));
  startAudit();
}

export function show(_, params) {
  return Promise.all([showKeys(), showAudit(params)]);
}
