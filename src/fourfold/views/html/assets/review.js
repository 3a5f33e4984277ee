// The review sheet: keys give answers, and each answer is sent at once.
"use strict";

const TYPING_PAUSE_MS = 400;
const SAVE_TIMEOUT_MS = 5000;
const LONGEST_KEPT_ALIVE = 10000;
const TAB = String(Math.random());
const sheet = document.querySelector(".sheet");
const state = document.getElementById("state");
const failure = document.getElementById("failure");
const questions = [...sheet.querySelectorAll(".question")];
const unsaved = new Map();
let sending = Promise.resolve();
let nextSave = null;
let savesSent = 0;
let joinsSample = "joinsSample" in sheet.dataset;
let typing;
let current;

// The trial's name goes into the address, so that reloading shows the same trial.
history.replaceState(null, "", sheet.dataset.address);

function tell(name) {
  state.className = name;
  state.textContent = state.dataset[name];
}

// One request at a time, and one at most waiting behind it, which takes all the answers given meanwhile.
function save() {
  clearTimeout(typing);
  nextSave ??= sending = sending.then(() => {
    nextSave = null;
    return send();
  });
  return nextSave;
}

async function post(answers) {
  const { address, record } = sheet.dataset;
  const body = JSON.stringify({ record, answers: Object.fromEntries(answers), tab: TAB, number: ++savesSent });
  try {
    // With `keepalive` the request outlives the page, but browsers allow that only for a small body.
    const keepalive = body.length < LONGEST_KEPT_ALIVE;
    const signal = AbortSignal.timeout(SAVE_TIMEOUT_MS);
    const response = await fetch(address, { method: "POST", body, keepalive, signal });
    return await response.json();
  } catch {
    return { error: failure.dataset.silent };
  }
}

async function send() {
  const answers = new Map(unsaved);
  if (!answers.size && !joinsSample) return;
  const reply = await post(answers);
  failure.hidden = "done" in reply;
  if (!failure.hidden) {
    failure.querySelector("span").textContent = reply.error;
    tell("failed");
    return;
  }
  joinsSample = false;
  for (const [key, answer] of answers) if (unsaved.get(key) === answer) unsaved.delete(key);
  document.getElementById("done").textContent = document.querySelector("progress").value = reply.done;
  if (!unsaved.size) tell("saved");
}

function note(question, answer) {
  unsaved.set(question.dataset.key, answer);
  tell("saving");
}

function choose(button) {
  const question = button.closest(".question");
  for (const other of question.querySelectorAll("button")) other.setAttribute("aria-pressed", other === button);
  note(question, JSON.parse(button.dataset.value));
  save();
}

function focusOn(question, options) {
  if (!question) return;
  makeCurrent(question); // The focus event does not come while the window is inactive.
  (question.querySelector("textarea") ?? question).focus(options);
}

// The call that a question is about, which is marked while that question is the current one.
function callOf(question) {
  const link = question?.querySelector(".show");
  return link && document.querySelector(link.hash);
}

function showCall(question) {
  callOf(question)?.scrollIntoView({ block: "center" });
}

async function follow(link) {
  await save();
  if (link && !unsaved.size) location.assign(link.href);
}

// With a Japanese input method on, `key` is "Process" or a full-width letter.
function keyOf(event) {
  const key = event.key === "Process" ? event.code.replace(/^(Key|Digit|Numpad)/, "") : event.key;
  return key.normalize("NFKC").toLowerCase().replace("?", "u");
}

document.addEventListener("keydown", (event) => {
  const key = keyOf(event);
  const question = current;
  const writing = event.target.matches("textarea");
  const move = (by) => focusOn(questions[questions.indexOf(question) + by]);
  if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "enter")) return;
  // The Enter that confirms a conversion must not leave the page. Safari marks it only by its key code.
  if (writing && (event.isComposing || event.keyCode === 229)) return;

  if (key === "enter") {
    if (event.target.matches("a, summary, #failure button") || (writing && event.shiftKey)) return;
    if (!event.repeat) follow(sheet.querySelector("[rel=next]"));
  } else if (key === "arrowdown" || key === "arrowup") {
    if (writing && event.target.selectionEnd !== (key === "arrowup" ? 0 : event.target.value.length)) return;
    move(key === "arrowup" ? -1 : 1);
  } else if (writing) {
    if (key !== "escape") return;
    focusOn(questions.findLast((each) => !each.querySelector("textarea")));
  } else if (key === "j" || key === "k") {
    scrollBy(0, (key === "j" ? 1 : -1) * innerHeight * 0.4);
  } else if (key === "o") {
    const folds = [...document.querySelectorAll(".fold")];
    const open = folds.some((fold) => !fold.open);
    for (const fold of folds) fold.open = open;
  } else if (key === "s") {
    showCall(question);
  } else if (key === "p") {
    follow(sheet.querySelector("[rel=prev]"));
  } else {
    const button = [...(question?.querySelectorAll("button") ?? [])].find((each) => each.dataset.press === key);
    if (!button || event.repeat) return;
    choose(button);
    move(1);
  }
  event.preventDefault();
});

sheet.addEventListener("click", (event) => {
  const question = event.target.closest(".question");
  if (event.target.matches("button")) {
    choose(event.target);
    focusOn(question, { preventScroll: true });
  } else if (event.target.closest(".show")) {
    event.preventDefault();
    focusOn(question);
    showCall(question);
  } else if (event.target.matches("a")) {
    event.preventDefault();
    follow(event.target);
  }
});

failure.querySelector("button").addEventListener("click", () => {
  tell("saving");
  save();
});

// Switching the language or theme loads the sheet again, so what has been typed is saved first.
document.querySelector(".settings").addEventListener("click", (event) => {
  if (!event.target.matches("a") || !unsaved.size) return;
  event.preventDefault();
  follow(event.target);
});

// A question stays the current one, and takes the keys, while the reviewer clicks about in the timeline.
function makeCurrent(question) {
  current?.classList.remove("current");
  callOf(current)?.classList.remove("asked");
  current = question;
  current.classList.add("current");
  callOf(current)?.classList.add("asked");
}

sheet.addEventListener("focusin", (event) => makeCurrent(event.target.closest(".question") ?? current));

sheet.addEventListener("input", (event) => {
  note(event.target.closest(".question"), event.target.value);
  clearTimeout(typing);
  typing = setTimeout(save, TYPING_PAUSE_MS);
});
sheet.addEventListener("change", save);

addEventListener("beforeunload", (event) => {
  if (!unsaved.size) return;
  save();
  event.preventDefault();
});
// A phone may close a page that is out of sight without asking.
document.addEventListener("visibilitychange", save);

const unanswered = questions.find((each) => each.querySelector("button") && !each.querySelector("[aria-pressed=true]"));
focusOn(unanswered ?? questions[0], { preventScroll: true });
// Only the list of questions scrolls, so that the timeline is still read from its top.
const list = sheet.querySelector(".questions");
list.scrollTop = Math.min(current.offsetTop, current.offsetTop + current.offsetHeight - list.clientHeight);
save();
