// The bar above a record, with which it is judged. Its keys work on any page that shows it.

// Nobody has read a record this soon, so a key or a tap was meant for the one before.
const UNREAD_FOR = 300; // ms

// `afterwards()` runs once the record is dealt with. With `skips`, it can be left to the others.
function verdictBar(item, { afterwards = showPage, skips = false, before = null } = {}) {
  const field = (name, key, maxlength) =>
    html("input", {
      name: name.toLowerCase(),
      placeholder: `${name} (${key})`,
      autocomplete: "off",
      maxlength,
      "aria-label": name,
      "aria-keyshortcuts": key,
    });
  const [reason, remark] = [field("Reason", "r", 200), field("Note", "n", 1700)];
  const trouble = html("div.trouble", { role: "alert" });
  const controls = html("fieldset", { disabled: "" });
  const bar = html("div.verdict-bar.judging", { id: "judging" }, controls);
  const name = html("bdi", item.id);
  const setBusy = (isBusy) => {
    controls.disabled = isBusy;
    bar.setAttribute("aria-busy", isBusy);
  };

  async function send(path, body, done, overrule) {
    if (undoing.isBusy) return;
    setBusy(true);
    refill(trouble);
    announce("Storing…");
    try {
      done(await tell(path, body));
    } catch (error) {
      if (isForgotten(error)) {
        announce(html("span.failed", html("b", "Not stored: "), forgottenInWords(item)));
        return moveOn();
      }
      announce();
      const [first] = error.answer?.conflicts ?? [];
      if (first && bar.isConnected) contest(first.verdict, overrule);
      else if (bar.isConnected) refill(trouble, html("p", whyNotStored(error)));
      else announce(html("span.failed", name, ": ", whyNotStored(error)));
      return setBusy(false);
    }
    await moveOn();
  }

  async function moveOn() {
    bar.setAttribute("aria-busy", false);
    if (bar.isConnected) await afterwards();
    setBusy(false);
  }

  function contest(verdict, overrule) {
    const keep = () => (setBusy(true), afterwards());
    refill(
      trouble,
      html(
        "p",
        html("b", "Not stored: this was decided first. "),
        verdictInWords(verdict, item.kind),
      ),
      keyButton("Keep that", "g", keep),
      overrule && keyButton("Overrule", "o", () => overrule(verdict.number)),
    );
  }

  function store(label, seen) {
    const records = [{ ...recordName(item), seen }];
    const said = label === null ? " has no verdict now." : ` is ${labelName(label, item.kind)}.`;
    const done = ({ verdicts: [verdict] }) => {
      Object.assign(item, { verdict, label });
      announceStored(name, said);
    };
    const body = { label, records, reason: reason.value, note: remark.value };
    return send("verdicts", body, done, (number) => store(label, number));
  }

  function decide(label) {
    const stands = standingVerdict(item);
    if (!stands || stands.reviewer === site.user.name) return store(label, seenRecord(item).seen);
    contest(stands, (number) => store(label, number));
  }

  function escalate() {
    const text = [reason.value, remark.value].filter(Boolean).join(": ");
    const done = () => announce(html("span", html("b", "Escalated: "), name, " waits for a lead."));
    return send("queue/escalate", { ...seenRecord(item), note: text }, done);
  }

  const skipped = () => announce(html("span", html("b", "Skipped: "), name));
  const stands = standingVerdict(item);
  refill(
    controls,
    before,
    recordTitle(item),
    html(
      "div.marks",
      keyButton(item.kind === "enron" ? "Of interest" : "Fraud", "f", () => decide(true), "mark.fraud"),
      keyButton(item.kind === "enron" ? "Not" : "Legitimate", "l", () => decide(false), "mark.legitimate"),
    ),
    stands && html("p.standing", verdictInWords(stands, item.kind)),
    html(
      "div.remarks",
      reason,
      remark,
      skips && keyButton("Skip", "s", () => send("queue/skip", recordName(item), skipped)),
      keyButton("Escalate", "e", escalate),
      stands && keyButton("Withdraw", "w", () => decide(null)),
    ),
    trouble,
  );
  setTimeout(() => setBusy(false), UNREAD_FOR);
  return bar;
}
