// The ranked queue: searching, choosing and marking.

const FILTERS = {
  "No stored verdict": (item) => item.label === null,
  "Flagged, to do": (item) => item.flagged && item.label === null && !marks.has(item),
  ...(report?.items.some(isBlocked) && { Blocked: isBlocked }),
  "Not flagged": (item) => !item.flagged,
  "Marked here": (item) => marks.has(item),
  "Stored verdict": (item) => item.label !== null,
  ...(report?.kind === "text" && { Linked: (item) => item.links.length + item.writers.length }),
  All: () => true,
};
const queue = { listed: [], chosen: null, entries: new Map(), words: new Map() };

const searchable = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\p{M}\p{Cf}]/gu, "")
    .toLowerCase();

function wordsOf(item) {
  if (!queue.words.has(item)) {
    const text = item.sentences.map((s) => s.words?.map((w, n) => s.gaps[n] + w).join(""));
    const cells = [...item.fields.map(([, value]) => value), ...item.columns.map((c) => c.value)];
    const writers = item.writers.map((writer) => writer.author);
    const all = [item.id, item.source, item.headline, ...text, ...cells, ...writers];
    if (showsRisk) all.push(item.reasons, item.text);
    queue.words.set(item, searchable(all.join("\n")));
  }
  return queue.words.get(item);
}

const verdictChip = (fraud, how) =>
  html(`span.chip.${verdictName(fraud)}`, `${fraud ? "✕" : "✓"} ${how} ${verdictName(fraud)}`);

function chips(item) {
  const tied = item.links.some((link) => link.label);
  return [
    marks.has(item) && verdictChip(marks.get(item).fraud, "marked"),
    item.label !== null && labelChip(item.label, item.kind),
    item.links.length + item.writers.length > 0 &&
      html("span.chip", tied ? "linked to fraud" : "linked"),
  ];
}

function drawEntry(item) {
  const entry = queue.entries.get(item);
  entry.classList.toggle("done", marks.has(item));
  refill(
    entry,
    riskFigure(item),
    html(
      "div.gist",
      html("div.names", html("bdi.id", item.id), html("bdi.source", item.source), chips(item)),
      html("p", { dir: "auto" }, item.headline),
    ),
  );
}

function applyFilters() {
  const terms = searchable(byId("search").value).split(/\s+/).filter(Boolean);
  const source = queue.sources[byId("source")?.value];
  queue.listed = report.items.filter(
    (item) =>
      FILTERS[byId("filter").value](item) &&
      (source === undefined || item.source === source) &&
      terms.every((term) => wordsOf(item).includes(term)),
  );
  byId("list").replaceChildren(...queue.listed.map((item) => queue.entries.get(item)));
  const held = report.items.length;
  const ranked = report.counts.scored + report.counts.flagged_unscored;
  const extent =
    held < ranked
      ? `This file holds only the top ${whole(held)} of ${whole(ranked)}.`
      : `This file holds all ${whole(held)}.`;
  refill(byId("extent"), html("b", `${whole(queue.listed.length)} listed. `), extent);
  choose(queue.listed.includes(queue.chosen) ? queue.chosen : queue.listed[0]);
}

function choose(item) {
  queue.entries.get(queue.chosen)?.setAttribute("aria-selected", "false");
  queue.chosen = item;
  const entry = queue.entries.get(item);
  byId("list").setAttribute("aria-activedescendant", entry?.id ?? "");
  if (!item) {
    refill(byId("detail"), html("p.empty", "Nothing matches. Try the filter All, or other words."));
    return;
  }
  entry.setAttribute("aria-selected", "true");
  entry.scrollIntoView({ block: "nearest" });
  refill(
    byId("detail"),
    html("div.verdict-bar", { id: "bar" }),
    html("div.cards", itemDetails(item)),
  );
  byId("detail").scrollTop = 0;
  drawBar(item);
}

function drawBar(item) {
  const verdict = marks.get(item)?.fraud ?? item.label;
  const button = (fraud, name, key) =>
    html(
      `button.mark.${verdictName(fraud)}`,
      { type: "button", "aria-pressed": verdict === fraud },
      // The second click of a double click would land on the next event.
      { click: (event) => event.detail > 1 || markChosen(verdict === fraud ? null : fraud) },
      { keydown: (event) => event.repeat && event.key === "Enter" && event.preventDefault() },
      name,
      html("kbd", { "aria-hidden": "true" }, key),
    );
  refill(
    byId("bar"),
    html("button.back", { type: "button", click: () => showDetail(false) }, "‹ Queue"),
    html(
      "div.title",
      html(
        "div.names",
        html("h2", html("bdi", item.id)),
        html("bdi.source", item.source),
        actionChip(item),
        chips(item),
      ),
      note(
        decisionInBrief(item),
        item.numbered && " The id is a row number, which another file would reuse.",
      ),
    ),
    html("div.marks", button(true, "Fraud", "f"), button(false, "Legitimate", "l")),
  );
}

// On a narrow screen the list and the evidence take turns.
const showDetail = (shown) => byId("view-queue").classList.toggle("reading", shown);

function step(by) {
  const place = queue.listed.indexOf(queue.chosen) + by;
  const next = queue.listed[Math.max(0, Math.min(queue.listed.length - 1, place))];
  if (next !== queue.chosen) choose(next);
}

function jumpTo(item) {
  if (!queue.listed.includes(item)) {
    byId("search").value = "";
    byId("filter").value = "All";
    if (byId("source")) byId("source").value = "";
    applyFilters();
  }
  choose(item);
}

// A marked entry stays listed until the filters change, so that a slip can be undone.
function markChosen(fraud) {
  if (!queue.chosen) return;
  const pressed = [...byId("bar").querySelectorAll(".mark")].indexOf(document.activeElement);
  setMark(queue.chosen, fraud);
  drawEntry(queue.chosen);
  drawBar(queue.chosen);
  showMarkStatus();
  if (fraud !== null) step(1);
  byId("bar").querySelectorAll(".mark")[pressed]?.focus();
}

function queueSummary() {
  const { scored, flagged, waiting, unscored } = report.counts;
  const held = report.items.filter((item) => item.flagged && item.label === null).length;
  return html(
    "div.summary",
    stat(whole(waiting), "to review", held < waiting && `${whole(held)} of them here`),
    stat(whole(flagged), "flagged"),
    stat(whole(scored), "scored"),
    unscored > 0 && stat(whole(unscored), "unscorable"),
  );
}

function queueView() {
  if (site.live) return [];
  if (!report.items.length) {
    const unscored = report.counts.unscored;
    const why = unscored ? ` ${counted(unscored)} could not be scored: see their status.` : "";
    return html("p.empty", `The queue is empty.${why}`);
  }
  report.items.forEach((item, place) => {
    const click = () => (showDetail(true), choose(item));
    const entry = html("li", {
      id: `entry-${place}`,
      role: "option",
      "aria-selected": false,
      click,
    });
    queue.entries.set(item, entry);
    drawEntry(item);
  });
  queue.sources = [...new Set(report.items.map((item) => item.source))].sort();
  const first = report.items.some((item) => item.label === null) ? "No stored verdict" : "All";
  const menu = (id, name, options) =>
    html("select", { id, "aria-label": name, change: applyFilters }, options);
  const filters = Object.keys(FILTERS).map((name) =>
    html("option", { selected: name === first ? "" : null }, name),
  );
  const sources = queue.sources.map((name, value) => html("option", { value }, name));
  const search = { id: "search", type: "search", placeholder: "Search ( / )", input: applyFilters };
  return [
    html(
      "div.side",
      queueSummary(),
      html(
        "div.filters",
        html("input", search, { "aria-label": "Search the queue", autocomplete: "off" }),
        menu("filter", "Show", filters),
        sources.length > 1 &&
          menu("source", "Source", [html("option", { value: "" }, "All sources"), sources]),
      ),
      html("ul", { id: "list", role: "listbox", tabindex: 0, "aria-label": "The queue" }),
      html("p.note", { id: "extent", role: "status" }),
    ),
    html("article", { id: "detail", tabindex: 0, "aria-label": "The evidence" }),
  ];
}

addPage("queue", { tab: "Queue", place: 10, build: queueView, shown: () => report && applyFilters() });
