// The exported report's ranked queue: searching and choosing.

const FILTERS = {
  "No stored verdict": (item) => item.label === null,
  "Flagged, to do": (item) => item.flagged && item.label === null,
  ...(report?.items.some(isBlocked) && { Blocked: isBlocked }),
  "Not flagged": (item) => !item.flagged,
  "Stored verdict": (item) => item.label !== null,
  ...(report?.kind === "text" && { Linked: (item) => item.links.length + item.writers.length }),
  All: () => true,
};
const queue = { listed: [], chosen: null, entries: new Map(), words: new Map(), view: null };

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

function applyFilters() {
  const terms = searchable(byId("search").value).split(/\s+/).filter(Boolean);
  const source = queue.sources[byId("source")?.value];
  queue.listed = report.items.filter(
    (item) =>
      FILTERS[byId("filter").value](item) &&
      (source === undefined || item.source === source) &&
      terms.every((term) => wordsOf(item).includes(term)),
  );
  const typed = searchable(byId("search").value.trim());
  const exact = queue.listed.filter((item) => typed && searchable(item.id) === typed);
  queue.listed = [...new Set([...exact, ...queue.listed])];
  byId("list").replaceChildren(...queue.listed.map((item) => queue.entries.get(item)));
  const held = report.items.length;
  const ranked = report.counts.scored + report.counts.flagged_unscored;
  const extent =
    held < ranked
      ? `This file holds only the top ${whole(held)} of ${whole(ranked)}.`
      : `This file holds all ${whole(held)}.`;
  refill(byId("extent"), html("b", `${whole(queue.listed.length)} listed. `), extent);
  const stays = !exact.length && queue.listed.includes(queue.chosen);
  choose(stays ? queue.chosen : queue.listed[0]);
}

function refilter() {
  applyFilters();
  history.replaceState(placeInReport(), "", address("queue"));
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
  const back = () => (showDetail(false), history.pushState(placeInReport(), "", address("queue")));
  refill(
    byId("detail"),
    html(
      "div.verdict-bar",
      button("‹ Queue", back, "back"),
      recordTitle(item),
    ),
    html("div.cards", itemDetails(item)),
  );
  byId("detail").scrollTop = 0;
}

const placeInReport = () => ({ place: report.items.indexOf(queue.chosen) });
const addressInReport = ({ source, id, key }) => address("queue", { source, id, key });

// Move up or down the list, without adding to the browser's history.
function step(by) {
  const next = queue.listed[queue.listed.indexOf(queue.chosen) + by];
  if (!next) return;
  choose(next);
  history.replaceState(null, "", addressInReport(next));
}

function reveal(item) {
  if (!queue.listed.includes(item)) {
    byId("search").value = "";
    byId("filter").value = "All";
    if (byId("source")) byId("source").value = "";
    applyFilters();
  }
  choose(item);
}

function jumpTo(item) {
  history.replaceState(placeInReport(), "");
  showDetail(true);
  reveal(item);
  if (location.hash !== addressInReport(item)) history.pushState(null, "", addressInReport(item));
}

function showAddressed() {
  if (!report.items.length) return;
  const { source, id, key } = current.values;
  const isMeant = (item) =>
    item.id === id && item.source === (source ?? item.source) && item.key === (key ?? item.key);
  const item = id === undefined ? report.items[history.state?.place] : report.items.find(isMeant);
  showDetail(id !== undefined && item !== undefined);
  applyFilters();
  if (item) reveal(item);
  else if (id !== undefined) {
    choose(undefined);
    refill(byId("detail"), html("p.empty", `This file does not hold the record ${id}.`));
  }
}

function reportKeys({ target }) {
  if (!report.items.length) return {};
  const [next, previous] = [() => step(1), () => step(-1)];
  return {
    j: next,
    k: previous,
    "/": () => (showDetail(false), byId("search").focus()),
    ...(!byId("detail").contains(target) && { ArrowDown: next, ArrowUp: previous }),
    ...(target.id === "list" && queue.chosen && { Enter: () => jumpTo(queue.chosen) }),
  };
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
  if (!report.items.length) {
    const unscored = report.counts.unscored;
    const why = unscored ? ` ${counted(unscored)} could not be scored: see their status.` : "";
    return html("p.empty", `The queue is empty.${why}`);
  }
  report.items.forEach((item, place) => {
    const click = () => jumpTo(item);
    const entry = html("li", {
      id: `entry-${place}`,
      role: "option",
      "aria-selected": false,
      click,
    });
    queue.entries.set(item, refill(entry, entryParts(item, recordChips(item))));
  });
  queue.sources = [...new Set(report.items.map((item) => item.source))].sort();
  const first = report.items.some((item) => item.label === null) ? "No stored verdict" : "All";
  const menu = (id, name, options) =>
    html("select", { id, "aria-label": name, change: refilter }, options);
  const filters = Object.keys(FILTERS).map((name) =>
    html("option", { selected: name === first ? "" : null }, name),
  );
  const sources = queue.sources.map((name, value) => html("option", { value }, name));
  const search = { id: "search", type: "search", placeholder: "Search ( / )", input: refilter };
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

if (!site.live) {
  // It is built once, so that the search and the filters outlast a visit to another page.
  const build = () => (queue.view ??= queueView());
  addPage("queue", { tab: "Queue", place: 10, build, shown: showAddressed, keys: reportKeys });
}
