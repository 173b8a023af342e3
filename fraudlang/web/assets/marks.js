// The analyst's marks: kept in the browser, and saved as a file for `fraudlang label`.

const marks = new Map();
const markKey = (item) => `fraudlang:${item.mark}`;
let marksAreKept = true;

function loadMarks() {
  try {
    for (const item of report.items) {
      const mark = JSON.parse(localStorage.getItem(markKey(item)));
      // Once the stored verdict has changed, the mark has been stored or overruled.
      if (mark && mark.over === item.label) marks.set(item, mark);
      else if (mark && mark.saved) putMark(item, null);
      else marks.delete(item);
    }
  } catch {
    marksAreKept = false;
  }
}

function putMark(item, mark) {
  if (mark) marks.set(item, mark);
  else marks.delete(item);
  try {
    if (mark) localStorage.setItem(markKey(item), JSON.stringify(mark));
    else localStorage.removeItem(markKey(item));
  } catch {
    marksAreKept = false;
  }
}

function setMark(item, fraud) {
  const time = new Date().toISOString();
  const changes = fraud !== null && fraud !== item.label;
  putMark(item, changes ? { fraud, over: item.label, saved: false, time } : null);
}

const labelCommand = (file) => `fraudlang label ${file}${report.demo ? " --demo" : ""}`;
const unsavedCount = () => [...marks.values()].filter((mark) => !mark.saved).length;

// As io/formulas.py writes a cell, so that no spreadsheet runs it as a formula.
function csvCell(text) {
  const bare = text.replace(/^'+/, "");
  const isNumber = /^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?$/.test(bare);
  const inert = /^[=+\-@\t\r]/.test(bare) && !isNumber ? `'${text}` : text;
  return /[",\n\r]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function saveVerdicts() {
  if (!marks.size) return;
  const rows = report.items
    .filter((item) => marks.has(item))
    .map((item) => {
      const { fraud, time = "" } = marks.get(item);
      return [item.source, item.id, verdictName(fraud), item.key, time];
    });
  const header = ["source", "id", "label", "key", "time"];
  const lines = [header, ...rows].map((row) => `${row.map(csvCell)}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "text/csv;charset=utf-8" }));
  // Under a name used before, the browser would rename it, and the old file would be stored.
  const download = `verdicts-${new Date().toISOString().slice(0, 19).replace(/[-:]/g, "")}.csv`;
  html("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  for (const [item, mark] of marks) putMark(item, { ...mark, saved: download });
  showMarkStatus();
}

function showMarkStatus() {
  const unsaved = unsavedCount();
  const fragile = marksAreKept ? "" : ", and this browser will not keep them";
  const file = [...marks.values()]
    .map((mark) => mark.saved)
    .sort()
    .at(-1);
  const saved = ["Saved. Now run ", html("code", labelCommand(file))];
  refill(byId("status"), unsaved ? `${whole(unsaved)} not saved${fragile}` : marks.size && saved);
  refill(byId("save"), marks.size ? `Save ${counted(marks.size, "verdict")}` : "Save verdicts");
  byId("save").disabled = !marks.size;
}
