// The intrusion study: instructions, a practice round, the questions, and a file to save.

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.getElementById("view");
const nParticipants = data.people * data.subsets.length, nChoices = data.practice.pictures.length;

function screen(...content) {
  main.replaceChildren(el("div", {}, content));
  main.focus();
}

function welcome() {
  const number = el("input", { type: "number", min: 1, max: nParticipants, required: true });
  const onsubmit = (event) => { event.preventDefault(); practise(number.valueAsNumber); };
  screen(
    el("h1", {}, "Find the intruder"),
    el("p", {}, `You will see ${nChoices} pictures at a time. Parts of each are bright, and the rest is dimmed.`),
    el("p", {}, "In all but one of them, the bright parts share a theme: a kind of thing, place, material or colour. "
      + "Choose the one whose bright parts do not belong. If you are unsure, guess."),
    el("p.soft", {}, `There is one practice round, then about ${data.subsets[0].length} questions. `
      + `Press 1 to ${nChoices} to choose, and Enter to continue. Nothing is sent anywhere: at the end you save a file.`),
    el("form", { onsubmit }, el("label", {}, `Your participant number (1 to ${nParticipants}) `, number), " ",
      el("button.primary", {}, "Start")));
}

// `onChoice` may return a remark. `goOn` is given the choice.
function ask(title, pictures, { chosen, onChoice = () => "", goOn, goBack }) {
  const remark = el("p", { role: "status" });
  const next = el("button.primary", { disabled: true, onclick: () => goOn(chosen) }, "Next");
  const choose = (place) => {
    chosen = place;
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === place));
    remark.textContent = onChoice(place);
    next.disabled = false;
    next.focus();
  };
  const buttons = pictures.map((webp, place) => el("button", { "aria-pressed": "false", onclick: () => choose(place) },
    el("img", { src: `data:image/webp;base64,${webp}`, alt: "Picture" }), String(place + 1)));
  screen(el("h1", {}, title), el("p.soft", {}, "Which picture's bright parts do not belong?"),
    el(".choices", {}, buttons), remark, goBack && [el("button", { onclick: goBack }, "Back"), " "], next);
  if (chosen != null) choose(chosen);
}

function practise(participant) {
  const store = `pictopics-study-${data.study}-${participant}`;
  const choices = remembered(store, []);
  const questions = data.subsets[Math.floor((participant - 1) / data.people)];
  const question = (at) => at >= questions.length ? finish(participant, choices) : ask(
    `Question ${at + 1} of ${questions.length}`, questions[at], {
      chosen: choices[at],
      goOn: (choice) => { choices[at] = choice; remember(store, choices); question(at + 1); },
      goBack: at > 0 && (() => question(at - 1)),
    });
  ask("Practice", data.practice.pictures, {
    onChoice: (place) => `${place === data.practice.odd ? "Right" : "Not quite"}: picture ${data.practice.odd + 1} shows coffee, `
      + "and the others show a cat. From here on, you will not be told the answers.",
    goOn: () => question(choices.length),
  });
}

function finish(participant, choices) {
  const save = () => download(`answers-${participant}.json`, { study: data.study, participant, choices });
  screen(el("h1", {}, "Thank you"), el("p", {}, "Save your answers, and send the file to whoever gave you this page."),
    el("button.primary", { onclick: save }, "Save my answers"));
}

addEventListener("keydown", (event) => {
  if (/^[1-9]$/.test(event.key)) main.querySelectorAll(".choices button")[event.key - 1]?.click();
});

welcome();
