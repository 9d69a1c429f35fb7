// Shows the scene that the daemon sends. The page remembers only an entry that is not yet confirmed.

import { holdKeys, listenToKeys } from "./keys.js";
import { connect, send } from "./connection.js";
import { PAGES } from "./pages.js";
import { fit, toast, warn } from "./widgets.js";
import { say, setLanguage } from "./translations.js";

const RESTART_MS = 15000; // an idle screen sits out an update's restart, unless someone steps up
const STAY_EVERY_MS = 5000;
const NEVER_TIME_OUT = ["idle", "ended", "away", "fault"];

let kiosk, scene, page, awayTimer;
let stayedAt = -Infinity;
let sending = Promise.resolve();

const controls = {
  // In order, so that a tap on an option arrives before the tap on Confirm.
  act(what, more) {
    const action = { do: what, step: scene?.step, ...more };
    sending = sending.then(async () => {
      const status = await send(action);
      if (!status) showAway();
      return status;
    });
    return sending;
  },
  async identify(id) {
    if (kiosk.identify === "never") return;
    if (id === undefined || (await controls.act("identify", { id })) >= 400) {
      if (page.badId) page.badId();
      else toast(say("bad_id"));
    }
  },
};

function show(next) {
  const moved = ["page", "step", "language"].some((key) => next[key] !== scene?.[key]);
  setLanguage(kiosk.languages, next.language);
  const typed = next.step === scene?.step && document.querySelector("input")?.value;
  scene = next;
  if (moved) draw(typed);
  page.update?.(scene);
  warn(scene.leaving, () => controls.act("stay"));
  fit();
}

function showAway() {
  show({ page: "away", language: scene?.language });
}

function draw(typed) {
  page = PAGES[scene.page](scene, kiosk, controls);
  document.body.dataset.page = scene.page;
  document.body.replaceChildren(...page.elements.filter(Boolean));
  holdKeys();
  // A screen reader reads out what takes the focus.
  const field = document.querySelector("input");
  (field ?? document.querySelector("h1")).focus({ preventScroll: true });
  if (field && typed) Object.assign(field, { value: typed }).dispatchEvent(new Event("input"));
}

function stay(event) {
  const waits = scene && !NEVER_TIME_OUT.includes(scene.page);
  if (waits && (scene.leaving || event.timeStamp - stayedAt > STAY_EVERY_MS)) {
    stayedAt = event.timeStamp;
    controls.act("stay");
  }
}

connect({
  kiosk(described) {
    if (kiosk && kiosk.edition !== described.edition) return location.reload();
    if (frameElement) frameElement.dataset.rotate = described.rotate;
    else if (described.rotate) return location.replace("/rotated.html");
    clearTimeout(awayTimer);
    [kiosk, scene, awayTimer] = [described, undefined, undefined];
  },
  scene: (next) => kiosk && show(next), // there is no kiosk while the page makes way for the rotated one
  level: (level) => page?.level?.(level),
  lost() {
    if (!kiosk) return;
    if (scene?.page === "idle") awayTimer ??= setTimeout(showAway, RESTART_MS);
    else showAway();
  },
});
listenToKeys((id) => scene && controls.identify(id));
for (const name of ["click", "keyup", "scroll"]) addEventListener(name, stay, true);
addEventListener("resize", fit);
document.addEventListener("load", fit, true); // a picture
