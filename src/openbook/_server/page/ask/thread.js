// One conversation's turns. The server keeps them, and takes a question's history from those before its place.

import { follow, isAbort, request } from "../shared/api.js";
import { byId, fill, h, say } from "../shared/dom.js";
import { hiddenTurn, Turn } from "./turn.js";

const TURNS_SENT = 10;
const NEAR_THE_END = 160; // Pixels. Whoever has scrolled further up is reading, and is not pulled down.

// Made here, so that a question which never reached the server has a conversation to be asked again in.
const newId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

export class Thread {
  element = h("div");
  #turns = [];
  #last = 0; // The highest place, which may be a hidden turn's.
  #running = null;
  #changed;

  /** With an `id`, it waits for `restore`. */
  constructor(changed, id) {
    this.#changed = changed;
    this.id = id ?? newId();
    this.isOpened = !id;
  }

  get isNew() {
    return this.isOpened && !this.#last;
  }

  get isAnswering() {
    return this.#running !== null;
  }

  get isReady() {
    return this.isOpened && !this.isAnswering;
  }

  get scope() {
    return this.#turns.at(-1)?.scope;
  }

  restore({ turns }) {
    const restored = (kept) => {
      const turn = new Turn(kept.turn, kept.question, { where: kept.where, at: kept.at });
      const anew = () => this.isReady && this.ask(turn.question, turn.scope);
      if (kept.answer) turn.restore(kept, anew);
      else turn.stop("No answer was kept.", () => this.#retry(turn));
      this.#turns.push(turn);
      return turn.element;
    };
    fill(this.element, turns.map((kept) => (kept.hidden ? hiddenTurn() : restored(kept))));
    this.#last = turns.at(-1).turn;
    this.isOpened = true;
    this.#changed(this);
  }

  ask(question, scope) {
    const turn = new Turn(++this.#last, question, scope);
    this.#turns.push(turn);
    this.element.append(turn.element);
    this.#answer(turn);
    this.showEnd();
  }

  stop() {
    this.#running?.abort();
  }

  showEnd() {
    byId("thread").scrollTop = this.element.lastChild?.offsetTop ?? 0;
  }

  #retry(turn) {
    if (this.isAnswering) return say("Wait for the current answer, or stop it.");
    turn.element.focus({ preventScroll: true }); // The button that had the focus is about to go.
    this.#answer(turn);
  }

  async #answer(turn) {
    const unsaved = this.#turns.filter((one) => one.place < turn.place && one.isUnsaved);
    const history = unsaved.slice(-TURNS_SENT).flatMap((one) => one.asHistory());
    const asked = { question: turn.question, ...turn.scope, conversation: this.id, turn: turn.place, history };
    const retry = () => this.#retry(turn);
    this.#running = new AbortController();
    turn.begin();
    this.#changed(this);
    try {
      const json = { ...asked, stream: true, steps: true };
      const response = await request("v1/ask", { json, signal: this.#running.signal });
      this.#changed(this, true);
      const handlers = {
        hits: (result) => turn.found(result.hits),
        step: (step) => keepingUp(turn, () => turn.took(step)),
        sentence: (sentence) => keepingUp(turn, () => turn.add(sentence)),
      };
      const answer = await follow(response, handlers, "answer");
      keepingUp(turn, () => turn.finish(answer));
    } catch (error) {
      keepingUp(turn, () => (isAbort(error) ? turn.stop("Stopped.", retry) : turn.fail(error, retry)));
    }
    this.#running = null;
    this.#changed(this, true);
  }
}

/** Follow a growing answer, but never so far that its question leaves the top. `change` may promise more growth. */
async function keepingUp(turn, change) {
  const thread = byId("thread");
  const following = thread.scrollHeight - thread.scrollTop - thread.clientHeight < NEAR_THE_END;
  const growing = change();
  if (!following) return;
  const catchUp = () => (thread.scrollTop = Math.max(thread.scrollTop, turn.element.offsetTop));
  catchUp();
  const left = thread.scrollTop;
  await growing;
  if (thread.scrollTop >= left) catchUp();
}
