// A patient speaks or taps, and confirms. A learner speaks, and is shown how that was understood.

import { el } from "../dom.js";
import { options } from "../options.js";
import { badge, button, fitted, header, heading, noticeBox, TONES } from "../widgets.js";
import { figures, reviewFooter } from "../review.js";
import { soundButtons } from "../sounds.js";
import { formatted, valueEntry } from "../values.js";
import { advice, english, inLanguage, number, say, text } from "../translations.js";

const quoted = (words) => english("span", `“${words}”`);

export function ask({ question }, kiosk, { act }) {
  const { entry } = question;
  if (!entry) return {};
  let proposal, touched, waited, shown;
  const makeInput = entry.type ? valueEntry : entry.options.length ? options : undefined;
  const input = makeInput?.(question, () => {
    act("select", input.entered()); // stops the listening, and a red flag counts even if it is never confirmed
    touched = true;
    refresh();
  });
  const understood = el(".understood", { role: "status" });
  const send = () => act("enter", input?.entered());
  const confirm = button("confirm", send, { style: "main", keys: "Enter", before: "tick" });

  function refresh() {
    confirm.disabled = touched ? !input.entered() : !proposal;
    understood.replaceChildren(...(proposal && !touched ? meaning(proposal) : invitation()));
  }

  function invitation() {
    if (entry.type) return [say(waited ? "type_answer" : "say_or_type")];
    return entry.multiple ? [say("choose_all")] : input && !waited ? [say("say_or_tap")] : [];
  }

  function meaning({ labels, value, transcript, reason, unsure }) {
    const ask = say(unsure ? "is_this_it" : "please_confirm");
    if (value !== null) return [ask, el("strong", {}, formatted(entry.type, value))];
    if (reason === "dont_know") return [ask, el("strong", {}, say("dont_know"))];
    if (transcript) return [ask, fitted("", text("heard"), el("strong", {}, quoted(transcript)))];
    const names = entry.options.filter(({ label }) => labels.includes(label)).map(({ name }) => name);
    return [ask, inLanguage(question.languages.names, "strong", names.join(", "))];
  }

  return {
    aside: input?.aside,
    below: [understood, input?.below],
    confirm,
    update(scene) {
      if (waited && !scene.waiting) [touched, shown] = [false, undefined]; // they chose to speak instead
      waited = scene.waiting;
      proposal = scene.proposal;
      const next = JSON.stringify(proposal ?? null);
      if (!touched && next !== shown) input?.show(proposal);
      shown = next;
      refresh();
    },
  };
}

function verdict({ verdict, label, value, type }) {
  const meaning = value === null ? label : formatted(type, value);
  if (meaning || ["unclear", "noted"].includes(verdict)) return say(`verdict_${verdict}`, { label: meaning });
  return say(verdict === "unsure" ? "verdict_unclear" : `mark_${verdict}`);
}

export function review(scene, kiosk, controls) {
  const { question, review: answer, notice } = scene;
  const good = TONES[answer.verdict][1] === "good";
  const card = fitted(
    ".card",
    text("heard"),
    inLanguage(question.language, "p.asked", question.prompt),
    el(
      "p.heard",
      { id: "heard" },
      el("small", {}, say("heard")),
      answer.transcript ? quoted(answer.transcript) : say("no_words"),
    ),
    notice && noticeBox(advice(notice)),
    el(".verdict", {}, badge(...TONES[answer.verdict]), heading(verdict(answer))),
    answer.feedback && inLanguage(question.languages.feedback, "p.feedback", answer.feedback),
    soundButtons({ hear_again: answer.feedback_audio }, { atOnce: true }),
    answer.hints.length && el("p.hints", {}, say("hints"), answer.hints.map(quoted)),
  );
  card.querySelector("h1").setAttribute("aria-describedby", "heard");
  const tiles = fluency(answer.fluency);
  return {
    elements: [header(scene, controls), el("main", {}, card, tiles), reviewFooter(good, answer.last, controls)],
  };
}

function fluency(spoken) {
  if (!spoken) return undefined;
  const seconds = (value) => say("seconds", { seconds: number(value, 1) });
  return figures({
    words_per_min: spoken.words_per_min === null ? "–" : number(spoken.words_per_min),
    pauses: [number(spoken.pauses), spoken.pauses && el("small", {}, " (", seconds(spoken.pause_s), ")")],
    duration: seconds(spoken.duration_s),
  });
}
