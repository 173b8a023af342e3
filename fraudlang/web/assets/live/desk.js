// The live queue: the record that this reviewer has claimed, beside what waits.

const RENEW_EVERY = 15_000; // ms. The list is brought up to date too.
const IDLE_AFTER = 30 * 60_000; // so that a forgotten tab lets its record go
const desk = { filters: {}, item: null, listed: [], turn: 0, timer: null, activeAt: 0 };

const isAtDesk = (turn) => turn === desk.turn;
const isOpenAtDesk = ({ source, key }) => desk.item?.source === source && desk.item.key === key;

// Claim and show the `wanted` record, or else the next one.
async function takeRecord(wanted = null, { unlessJudged = false } = {}) {
  const turn = ++desk.turn;
  byId("judging")?.firstChild.setAttribute("disabled", "");
  try {
    const { record, holder } = await tell("queue/next", { ...desk.filters, wanted });
    const item = record && (await ask("record", recordName(record)));
    if (!isAtDesk(turn)) return;
    if (unlessJudged && item && standingVerdict(item)) return takeRecord();
    // What was typed about a record is kept while it stays open.
    const typed = item && isOpenAtDesk(item) ? [...document.querySelectorAll(".remarks input")] : [];
    desk.item = item;
    refill(byId("detail"), item ? claimedRecord(item, record) : emptyDesk()).scrollTop = 0;
    for (const { name, value } of typed) byId("judging").firstChild.elements[name].value = value;
    if (holder) announce(`${holder} has ${wanted.id} open, so this is the next record.`);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (!isAtDesk(turn)) return;
    desk.item = null;
    const again = () => (error.status === 401 ? location.reload() : takeRecord(wanted));
    const why = html("p", { role: "alert" }, `No record could be fetched. ${error.message}`);
    refill(byId("detail"), html("div.empty", why, keyButton("Try again", "g", again)));
  }
  if (!document.activeElement.matches("select")) byId("detail").focus();
  await drawWaiting();
}

const backToQueue = () => button("‹ Queue", () => showDetail(false), "back");

function claimedRecord(item, { is_spot_check, is_suggested }) {
  const afterwards = () => (is_spot_check && drawMissed(), takeRecord());
  return [
    verdictBar(item, { afterwards, skips: true, before: backToQueue() }),
    html(
      "div.cards",
      html("p.notice", { id: "taken", role: "alert", hidden: "" }),
      is_spot_check &&
        html(
          "p.notice.spot-check",
          html("b", "Spot check. "),
          "This record was passed, and drawn at random. Judge it like any other.",
        ),
      is_suggested &&
        !is_spot_check &&
        !item.flagged &&
        html(
          "p.notice.suggested",
          html("b", "Suggested. "),
          "This record is not flagged, but your verdict on it would teach the model most.",
        ),
      itemDetails(item),
    ),
  ];
}

const emptyDesk = () =>
  html(
    "div.empty",
    html("p", "Nothing waits for you. New records appear here by themselves."),
    backToQueue(),
  );

// Fetch a part of the side panel. If that fails or comes too late, give null: the old one stays.
async function askForDesk(name) {
  const { filters } = desk;
  const answer = await ask(name, filters).catch(() => null);
  return filters === desk.filters && current.name === "queue" ? answer : null;
}

async function drawMissed() {
  const missed = await askForDesk("queue/missed");
  if (missed) refill(byId("extent"), missedEstimate(missed));
}

async function drawWaiting() {
  const { turn } = desk;
  const overview = await askForDesk("queue");
  if (!overview || !isAtDesk(turn)) return;
  const { waiting, is_exact, escalated, skipped } = overview.counts;
  const unskip = () => tell("queue/unskip").then(resumeDesk, (error) => announce(error.message));
  const back = button("Bring back", unskip, "plain");
  refill(
    byId("counts"),
    stat(`${is_exact ? "" : "≈ "}${whole(waiting)}`, "to review"),
    overview.suggested > 0 && stat(whole(overview.suggested), "suggested"),
    stat(whole(escalated), "with the leads"),
    stat(whole(skipped), "skipped by you", skipped > 0 && back),
  );
  desk.listed = overview.records;
  refill(byId("list"), desk.listed.map(waitingEntry));
  const known = [...byId("source").options].map((option) => option.value);
  const added = overview.sources.filter((name) => !known.includes(name));
  byId("source").append(...added.map((value) => html("option", { value }, value)));
}

const isColleagues = (record) => record.holder !== null && record.holder !== site.user.name;

function waitingEntry(record) {
  const click = () => {
    if (isColleagues(record)) return announce(`${record.holder} has ${record.id} open.`);
    showDetail(true);
    if (!isOpenAtDesk(record)) takeRecord(recordName(record));
  };
  return html(
    `li.${isColleagues(record) ? "done" : ""}`,
    { role: "option", "aria-selected": isOpenAtDesk(record), click },
    entryParts({ ...record, flagged: record.action !== "pass" }, [
      record.is_escalated && html("span.chip.review", "escalated"),
      isColleagues(record) && html("span.chip.holder", `with ${record.holder}`),
    ]),
  );
}

function stepAtDesk(by) {
  const free = desk.listed.filter((record) => !isColleagues(record));
  const next = free[free.findIndex(isOpenAtDesk) + by];
  if (next && !byId("judging")?.matches("[aria-busy=true]")) takeRecord(recordName(next));
}

// Say that the open record is gone. The next waits for a key, or a verdict could land on it.
function dropForgotten(item) {
  const why = html("p", { role: "alert" }, forgottenInWords(item));
  refill(byId("detail"), html("div.empty", why, keyButton("Go on", "g", () => takeRecord())));
}

async function keepClaim() {
  const { item, turn } = desk;
  if (Date.now() - desk.activeAt > IDLE_AFTER) return;
  if (!item) return takeRecord();
  const kept = await tell("queue/renew", recordName(item)).catch((error) => error);
  if (!isAtDesk(turn)) return;
  if (isForgotten(kept)) return dropForgotten(item);
  if (kept instanceof Error) return;
  const text = `Your claim lapsed, and ${kept.holder} has this record open now. Skip it to go on.`;
  refill(byId("taken"), text).hidden = !isColleagues(kept);
  await drawWaiting();
}

function noteActivity() {
  const wasIdle = Date.now() - desk.activeAt > IDLE_AFTER;
  desk.activeAt = Date.now();
  if (wasIdle) keepClaim();
}

// Back from another page, the reviewer has the same record, unless it was judged meanwhile.
const resumeDesk = () => takeRecord(desk.item && recordName(desk.item), { unlessJudged: true });

function deskView({ source = null, kind = null }) {
  const filters = { source, kind: ["text", "row"].includes(kind) ? kind : null };
  if (queryOf(filters) !== queryOf(desk.filters)) desk.item = null;
  desk.filters = filters;
  // The menus are not drawn anew: one would lose the focus, and the next letter would judge.
  const change = () => {
    desk.filters = { source: byId("source").value || null, kind: byId("kind").value || null };
    history.replaceState(null, "", address("queue", desk.filters));
    takeRecord();
    drawMissed();
  };
  const menu = (id, name, options) =>
    html(
      "select",
      { id, "aria-label": name, change },
      options.map(([value, text]) =>
        html("option", { value, selected: value === filters[id] ? "" : null }, text),
      ),
    );
  const kinds = { "": "Texts and rows", text: "Texts", row: "Table rows" };
  return [
    html(
      "div.side",
      html("div.summary", { id: "counts" }),
      html(
        "div.filters",
        menu("source", "Source", [["", "All sources"], ...(source ? [[source, source]] : [])]),
        menu("kind", "Kind", Object.entries(kinds)),
      ),
      html("ul", { id: "list", role: "listbox", tabindex: 0, "aria-label": "The queue" }),
      html("div.note", { id: "extent" }),
    ),
    html("article", { id: "detail", tabindex: 0, "aria-label": "The evidence" }),
  ];
}

addPage("queue", {
  tab: "Queue",
  place: 10,
  build: deskView,
  shown() {
    Object.assign(desk, { timer: setInterval(keepClaim, RENEW_EVERY), activeAt: Date.now() });
    for (const name of ["keydown", "pointermove"]) addEventListener(name, noteActivity);
    showDetail(true);
    resumeDesk();
    drawMissed();
  },
  leave() {
    desk.turn += 1;
    clearInterval(desk.timer);
    for (const name of ["keydown", "pointermove"]) removeEventListener(name, noteActivity);
  },
  keys: ({ repeat }) => ({ j: () => repeat || stepAtDesk(1), k: () => repeat || stepAtDesk(-1) }),
  undone: (record) => (record ? takeRecord(record) : resumeDesk()),
});
