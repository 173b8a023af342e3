// Put the page together, and listen to the keyboard.

const views = {
  queue: ["Queue", queueView],
  model: ["Model", modelView],
  drift: [["Drift", hasDrifted && html("span.chip.fraud", "▲ drifted")], driftView],
  ...(report.comparison && { compare: ["Compare", compareView] }),
};

function showView() {
  const asked = location.hash.slice(1);
  const name = Object.hasOwn(views, asked) ? asked : report.items.length ? "queue" : "model";
  for (const other of Object.keys(views)) {
    byId(`view-${other}`).hidden = other !== name;
    byId(`tab-${other}`).setAttribute("aria-current", other === name ? "page" : "false");
  }
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || byId("help").open) return;
  const view = Object.keys(views)[Number(key) - 1];
  let actions = {
    "?": () => byId("help").showModal(),
    s: saveVerdicts,
    ...(view && { [key]: () => (location.hash = view) }),
  };
  if (report.items.length && !byId("view-queue").hidden) {
    // A key held down must not accuse a whole queue.
    const marking = (fraud) => () => event.repeat || markChosen(fraud);
    Object.assign(actions, {
      j: () => step(1),
      k: () => step(-1),
      f: marking(true),
      l: marking(false),
      u: marking(null),
      "/": () => (showDetail(false), byId("search").focus(), byId("search").select()),
      Escape: () => (showDetail(false), byId("list").focus()),
    });
    if (target === byId("list") || target === document.body) {
      Object.assign(actions, {
        ArrowDown: () => step(1),
        ArrowUp: () => step(-1),
        Home: () => step(-Infinity),
        End: () => step(Infinity),
        Enter: () => (showDetail(true), byId("detail").focus()),
      });
    }
  }
  if (target === byId("search")) {
    const toList = () => byId("list").focus();
    actions = { Enter: toList, ArrowDown: toList };
  }
  if (Object.hasOwn(actions, key)) {
    event.preventDefault();
    actions[key]();
  }
}

loadMarks();
for (const [name, [title, build]] of Object.entries(views)) {
  byId("tabs").append(html("a", { id: `tab-${name}`, href: `#${name}` }, title));
  byId("views").append(html("div.view", { id: `view-${name}` }, build()));
}
for (const { text, commands } of report.notices) {
  const hide = html("button.plain", { type: "button", click: () => notice.remove() }, "Hide");
  const notice = html("div.notice", hide, text, commands.map(command));
  byId("notices").append(notice);
}
const scope = report.source === null ? "" : `, source ${report.source}`;
const origin = report.demo ? "Fictional, model-written listings. " : "";
refill(byId("label-command"), labelCommand("FILE"));
refill(byId("made"), `${origin}Model ${report.model}${scope}, ${moment(report.made_at)}`);
document.title = `fraudlang: ${report.model}`;
showView();
showMarkStatus();
if (report.items.length) applyFilters();

byId("save").addEventListener("click", saveVerdicts);
byId("show-help").addEventListener("click", () => byId("help").showModal());
addEventListener("hashchange", showView);
addEventListener("keydown", onKey);
addEventListener("beforeunload", (event) => {
  if (!marksAreKept && unsavedCount()) event.preventDefault();
});
// The same events may be open in another tab.
addEventListener("storage", () => {
  const before = [...marks.keys()];
  loadMarks();
  new Set([...before, ...marks.keys()]).forEach(drawEntry);
  if (queue.chosen) drawBar(queue.chosen);
  showMarkStatus();
});
