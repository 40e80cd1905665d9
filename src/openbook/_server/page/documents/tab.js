// The Documents tab. Anyone browses what they may read; an admin also changes the book and sees its health.

import { session } from "../shared/session.js";
import { showHealth } from "./health.js";
import { showListing, startListing } from "./listing.js";
import { startUploads } from "./uploads.js";

export function start() {
  startListing(show);
  if (session.me.admin) startUploads(show);
}

export function show() {
  return Promise.all([showListing(), session.me.admin && showHealth(show)]);
}
