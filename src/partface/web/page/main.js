// Drawing the page from the store, and what it hears from anywhere: keys, files and the browser's history.

import { addingNote, addPhotos } from "./adding.js";
import { useToken } from "./api.js";
import { cancelMarking } from "./boxing.js";
import { h, patch } from "./dom.js";
import { addDrops } from "./drops.js";
import { droppedFiles, pastedFiles } from "./files.js";
import { nameList } from "./naming.js";
import { counted, empty } from "./parts.js";
import { peopleView } from "./people.js";
import { personView } from "./person.js";
import { photoView } from "./photo.js";
import { reviewKey, reviewView } from "./review.js";
import { filesView, scanProgress } from "./scanning.js";
import { searchView } from "./search.js";
import { untangleLabels } from "./stage.js";
import { change, go, onChange, state, toast } from "./store.js";
import { keepPolling, poll } from "./sync.js";

const VIEWS = {
  review: reviewView,
  people: peopleView,
  person: personView,
  photo: photoView,
  search: searchView,
  files: filesView,
};
const TABS = { review: "Review", people: "People", search: "Search", files: "Files" };
/** Where the page was scrolled to, until there is enough of it to go there again. */
let scroll = state.place.scroll;

function page() {
  const ready = state.about && !state.locked;
  const { view } = state.place;
  const link = ([to, words]) => {
    const onclick = (event) => (event.preventDefault(), go({ view: to }));
    const current = to === (view === "person" ? "people" : view);
    const errors =
      to === "files" && state.about.scan.errors + state.about.scan.missing.length + Boolean(state.about.scan.problem);
    return h(
      "a",
      { href: `#${to}`, onclick, "aria-current": current ? "page" : null },
      words,
      errors > 0 && h("span.badge.error", {}, errors),
    );
  };
  const brand = h(
    "span.brand",
    {},
    h("img", { src: "icon.svg", alt: "", width: 28, height: 28 }),
    h("span", {}, "partface"),
  );
  const unsent = state.outbox.length ? ` ${counted(state.outbox.length, "change")} will be saved when it is back.` : "";
  return [
    h(
      "header.bar",
      {},
      brand,
      ready && [
        h("nav", { "aria-label": "Views" }, Object.entries(TABS).map(link)),
        h("span.about", {}, state.about.gallery),
      ],
    ),
    h(
      "main",
      {},
      h(
        "div.notes",
        { key: "notes" },
        state.offline &&
          h("p.note.problem", { role: "alert" }, `partface serve does not answer. The page keeps trying.${unsent}`),
        ready && [scanProgress(), addingNote()],
      ),
      state.locked ? unlock() : ready && h("div", { key: view }, VIEWS[view]()),
    ),
    ready && nameList(),
    state.dialog && dialog(state.dialog),
    h(
      "div.toasts",
      { key: "toasts", role: "status" },
      state.toasts.map(({ message, kind }) => h(`p.toast.${kind}`, { key: message }, message)),
    ),
  ];
}

function unlock() {
  const onsubmit = async (event) => {
    event.preventDefault();
    useToken(event.target.token.value);
    await poll();
    if (state.locked) toast("That is not the token.", "problem");
  };
  const input = h("input", {
    name: "token",
    type: "password",
    "aria-label": "Address or token",
    autocomplete: "off",
    required: true,
  });
  const why =
    "It ends in a token, which keeps other people and websites away from your gallery, and changes each time partface serve starts. You can also paste it here.";
  return empty(
    "Open the address that partface printed",
    h("p", {}, why),
    h("form.naming", { onsubmit }, input, h("button.primary", {}, "Open")),
  );
}

function dialog({ title, body, actions, close }) {
  const wary = actions.some(([tone]) => tone === "danger");
  const button = ([tone, words], place) =>
    h(`button.${tone}`, { "data-place": place, autofocus: !wary && !place }, h("bdi", {}, words));
  const cancel = h(
    "button",
    { type: "button", autofocus: wary, onclick: ({ target }) => target.closest("dialog").close() },
    "Cancel",
  );
  const onsubmit = (event) => {
    event.preventDefault();
    event.target.parentNode.close();
    close(actions[event.submitter.dataset.place][2]);
  };
  const form = h(
    "form",
    { onsubmit },
    h("h2", { dir: "auto" }, title),
    body(),
    h("div.actions", {}, cancel, actions.map(button)),
  );
  const onclose = () => state.dialog?.close === close && close(null);
  return h("dialog", { key: title, "aria-label": title, made: (element) => element.showModal(), onclose }, form);
}

let [drawing, stale] = [false, false];

/** Removing an element that has the focus fires events, whose changes must wait for the drawing to end. */
function draw() {
  if (drawing) return (stale = true);
  drawing = true;
  try {
    do ((stale = false), patch(document.getElementById("page"), page()));
    while (stale);
  } finally {
    drawing = false;
  }
  untangleLabels();
  if (scroll && document.documentElement.scrollHeight >= scroll + innerHeight - 1) (scrollTo(0, scroll), (scroll = 0));
}

/** Takes the token out of the address, and goes where the history says. */
function arrive() {
  if (location.hash.startsWith("#token=")) useToken(location.hash);
  const asked = location.hash.slice(1);
  const place = history.state ?? { view: asked in TABS ? asked : "review" };
  history.replaceState(place, "", `#${place.view}`);
  scroll = place.scroll;
  state.dialog?.close(null);
  change({ place, marking: null });
  if (state.locked) poll();
}

function take(files) {
  const { view, names } = state.place;
  if (!files.length || state.locked || !state.about) return;
  if (view === "person" && names.length === 1) addPhotos(names[0], files);
  else addDrops(files);
}

const takesFiles = (event) => event.dataTransfer.types.includes("Files") && (event.preventDefault(), !state.dialog);

// Files that are let go just as they reach another element are dropped only if its dragenter took them.
for (const kind of ["dragenter", "dragover"])
  addEventListener(kind, (event) => takesFiles(event) && document.body.classList.add("dropping"));
addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || document.body.classList.remove("dropping"));
addEventListener("drop", async (event) => {
  document.body.classList.remove("dropping");
  if (takesFiles(event)) take(await droppedFiles(event.dataTransfer));
});
// Spreadsheets copy a picture of a cell along with its text, and a field wants only the text.
addEventListener("paste", ({ clipboardData, target }) => {
  if (!(target instanceof HTMLInputElement && clipboardData.getData("text/plain"))) take(pastedFiles(clipboardData));
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && state.marking) cancelMarking();
  else if (state.place.view === "review" && !state.dialog && !state.locked) reviewKey(event);
});
addEventListener("popstate", arrive);
addEventListener("focus", poll);
addEventListener("resize", untangleLabels);
addEventListener("load", untangleLabels, true);
addEventListener("scrollend", () => history.replaceState({ ...state.place, scroll: scrollY }, ""));
addEventListener("beforeunload", (event) => state.adding?.stop && event.preventDefault());
// A refused token has a screen of its own, and closing a file aborts its calls.
addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (reason instanceof TypeError) return;
  event.preventDefault();
  if (reason.status !== 401 && reason.name !== "AbortError") toast(reason.message, "problem");
});

history.scrollRestoration = "manual";
if (state.interrupted)
  state.adding = {
    receipts: [],
    problem: `The page was closed while photos of ${state.interrupted} were being added. Add them again.`,
  };
onChange(draw);
arrive();
keepPolling();
