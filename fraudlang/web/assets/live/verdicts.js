// Giving and taking back verdicts, and saying truly whether they are stored.

// `act` is an undo whose answer was lost. Trying again must not take back a second verdict.
const undoing = { act: null, isBusy: false };

const recordName = ({ source, id, key }) => ({ source, id, key });
const seenRecord = (item) => ({ ...recordName(item), seen: item.verdict?.number ?? null });
const judgeName = (reviewer) => reviewer ?? "somebody unnamed";
const standingVerdict = (item) => (item.verdict?.label == null ? null : item.verdict);
// The two verdicts over records of any kind. To be of interest in the Enron case is no fraud.
const verdictHeadings = (hasPeople) =>
  hasPeople ? ["fraud or of interest", "cleared"] : [true, false].map(verdictName);

// A verdict in a log: on a record of some `kind`, or on an `account`.
function loggedName(label, { account, kind }) {
  if (label === null) return "withdrawn";
  return account ? (label ? "banned" : "trusted") : labelName(label, kind);
}

function keyButton(name, key, action, classes = "") {
  return html(
    `button.${classes}`,
    { type: "button", "aria-keyshortcuts": key },
    // The second click of a double click, or a held Enter, would land on the next record.
    { click: (event) => event.detail > 1 || action() },
    { keydown: (event) => event.repeat && event.key === "Enter" && event.preventDefault() },
    name,
    html("kbd", { "aria-hidden": "true" }, key),
  );
}

// The line at the foot of every page, about the last thing that was done.
const announce = (...parts) => refill(byId("status"), parts);

function announceStored(...parts) {
  undoing.act = null;
  announce(html("span", html("b", "Stored: "), parts), keyButton("Undo", "u", undoVerdict, "undo"));
}

const isForgotten = (error) => error.status === 404;
const forgottenInWords = ({ id }) => [html("bdi", id), " has been forgotten meanwhile."];

function whyNotStored(error) {
  if (!(error instanceof Refusal)) throw error;
  if (error.status === 401) {
    const link = html("a", { href: "/", target: "_blank" }, "Sign in again in a new tab");
    return [html("b", "Not stored. "), "Your session has ended. ", link, ", then try again here."];
  }
  if (error.status >= 400 && error.status < 500) return [html("b", "Not stored. "), error.message];
  const advice = " Try again: if it did arrive, nothing is doubled.";
  return [html("b", "Not stored, as far as this page knows. "), error.message, advice];
}

function verdictInWords({ label, reviewer, reason, note, given_at }, kind) {
  return [
    html("bdi", reviewer === site.user.name ? "You" : (reviewer ?? capitalised(judgeName()))),
    ` judged it ${labelName(label, kind)} on ${moment(given_at)}`,
    [reason, note].filter(Boolean).map((text) => [": ", html("q", { dir: "auto" }, text)]),
    ". ",
  ];
}

async function undoVerdict() {
  if (undoing.isBusy || document.querySelector(".judging[aria-busy=true]")) return;
  undoing.isBusy = true;
  try {
    undoing.act ??= (await ask("verdicts/last")).act;
    if (undoing.act === null) return announce("You have no verdict to take back.");
    const { restored, kept } = await tell("verdicts/undo", { act: undoing.act });
    undoing.act = null;
    announce(html("span", undoneInWords(restored, kept)));
    const only = restored.length === 1 && !restored[0].is_account ? recordName(restored[0]) : null;
    const page = pages.get(current.name);
    if (page.undone) await page.undone(only);
    else if (only && pages.has("record") && location.hash !== address("record", only)) {
      go("record", only);
    } else await showPage();
  } catch (error) {
    const again = keyButton("Undo", "u", undoVerdict, "undo");
    announce(html("span.failed", "Undo: ", whyNotStored(error)), again);
  } finally {
    undoing.isBusy = false;
  }
}

function undoneInWords(restored, kept) {
  const named = (names) => html("bdi", names[1] ? counted(names.length, "record") : names[0].id);
  const others = [...new Set(kept.map(({ reviewer }) => judgeName(reviewer)))].join(", ");
  return [
    restored.length > 0 && [html("b", "Taken back: "), "your verdict on ", named(restored), ". "],
    kept.length > 0 && [html("b", "Left as it is: "), named(kept), `, judged since by ${others}.`],
    !restored.length && !kept.length && "That verdict was taken back already.",
  ];
}

// A key does what the button that shows it does, and a held key does it once.
function verdictKeys(event) {
  const buttons = document.querySelectorAll("button[aria-keyshortcuts]");
  const fields = document.querySelectorAll("input[aria-keyshortcuts]");
  const keyOf = (control) => control.getAttribute("aria-keyshortcuts");
  const once = (action) => () => event.repeat || action();
  return Object.fromEntries([
    ...[...buttons].map((control) => [keyOf(control), once(() => control.click())]),
    ...[...fields].map((field) => [keyOf(field), () => field.focus()]),
    ...(current.name === "queue" || byId("judging") ? [["u", once(undoVerdict)]] : []),
  ]);
}
