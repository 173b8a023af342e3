// Search. The service reads the store a stretch at a time, and the page says how far it got.

const SEARCH_ROUNDS = 10; // requests for one click, while they find little
const ENOUGH_RESULTS = 20;

function passageOf({ name, before, found, after }) {
  const where = name !== "text" && html("span.source", html("bdi", name), ": ");
  // The end of what comes before is kept short, so that a phone shows the match too.
  const lead = [...before].length > 40 ? `…${[...before].slice(-40).join("")}` : before;
  return [where, lead, html("mark", found), after];
}

function searchExtent(count, read, next) {
  if (!next) return `${counted(count, "result")} in the whole store.`;
  const reach = {
    events: `events back to ${next.stored_at && moment(next.stored_at)}, and no table rows yet`,
    rows: "all events, and some of the table rows",
    cells: "all but some cells of passed transactions",
  }[next.stage];
  return `${counted(count, "result")} so far, in ${counted(read, "record")}: ${reach}.`;
}

function searchResults(q) {
  const [first, list, foot] = [html("div.stacked"), html("ul"), html("div.stacked")];
  const extent = html("p.note", { role: "status" }, "Searching…");
  const [shown, { visit }] = [new Set(), current];
  let [after, read] = [null, 0];
  const isNew = (line) => shown.size < shown.add(JSON.stringify(recordName(line))).size;

  async function goOn() {
    const enough = shown.size + ENOUGH_RESULTS;
    refill(foot);
    try {
      for (let round = 0; round < SEARCH_ROUNDS && visit === current.visit; round++) {
        const { accounts, exact, records, next, read: more } = await tell("search", { q, after });
        first.append(...accounts.map((name) => html("p", "Account ", accountLink(name))));
        const withId = (line) => recordEntry(line, [html("mark", "exact id"), " ", line.headline]);
        list.append(...exact.filter(isNew).map(withId));
        list.append(...records.filter(isNew).map((line) => recordEntry(line, passageOf(line.passage))));
        [after, read] = [next, read + more];
        refill(extent, searchExtent(shown.size, read, next));
        if (!next) return;
        if (shown.size >= enough) break;
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refill(foot, problemLine(`The search is not finished. ${error.message}`));
    }
    foot.append(button("Search further", goOn));
  }
  goOn();
  return html("section.card", { id: "results" }, first, list, extent, foot);
}

function searchPage({ q = "" }) {
  const box = html("input", { type: "search", id: "phrase", maxlength: 500, "aria-label": "Search" });
  box.value = q;
  const submit = (event) => {
    event.preventDefault();
    if (box.value === q) showPage();
    else go("search", { q: box.value });
  };
  return browseBoard(
    html("form.search-form", { submit }, box, html("button.primary", "Search")),
    q.trim() && searchResults(q),
    note(
      "It finds an id, an account, a contact or a phrase, in whole texts and all their columns. ",
      "Of a table row that passed, it reads what is kept: id, account, contacts, and a transaction's ",
      "cells that the model reads, other than dates.",
    ),
  );
}

addPage("search", {
  tab: "Search",
  place: 20,
  build: searchPage,
  shown: () => current.values.q || byId("phrase").focus(),
});
