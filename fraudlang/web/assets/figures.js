// Numbers and names as they are shown.

const noun = (kind = report?.kind) =>
  ({ text: "event", enron: "person", transactions: "transaction" })[kind] ?? "record";
const plural = (one = noun()) => (one === "person" ? "people" : `${one}s`);

const whole = (value) => Math.round(value).toLocaleString("en");
const counted = (count, one = noun(), many = plural(one)) =>
  `${whole(count)} ${count === 1 ? one : many}`;
const fixed = (value) => (value === null ? "undefined" : value.toFixed(3));
const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const side = (amount) => (amount > 0 ? "raises" : amount < 0 ? "lowers" : "neutral");
const verdictName = (isFraud) => (isFraud ? "fraud" : "legitimate");

// The two classes of the model on show. To be of interest in the Enron case is no fraud.
const classWords = () =>
  report.kind === "enron"
    ? { are: "of interest", other: "other", mass: "people of interest", many: "people of interest" }
    : { are: "fraud", other: "legitimate", mass: "fraud", many: "frauds" };
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

function signed(value, digits = 2) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) === 0 ? size : (value > 0 ? "+" : "−") + size;
}

function percent(share) {
  if (share === null) return "undefined";
  if (share > 0.999 && share < 1) return ">99.9%";
  return `${share > 0 && share < 0.01 ? (100 * share).toPrecision(2) : (100 * share).toFixed(1)}%`;
}

// Format a score, without rounding a probability to a certainty.
function scoreText(score, isVote = report?.is_vote) {
  if (isVote) return score.toFixed(3);
  return score > 0.999 ? ">0.999" : score < 0.001 ? "<0.001" : score.toFixed(3);
}

// Format a threshold, with enough digits near 0 and 1 to tell two apart.
function thresholdText(value) {
  if (value <= 0 || value >= 1) return String(value);
  const digits = 2 - Math.floor(Math.log10(Math.min(value, 1 - value)));
  return digits > 17 ? value.toExponential(2) : String(Number(value.toFixed(digits)));
}

const moment = (stamp) =>
  new Date(stamp).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

// A bar from the middle: to the right for fraud, to the left against it.
function leaning(amount, most) {
  const size = { "--size": Math.abs(amount) / (most || 1), "aria-hidden": "true" };
  return html(`span.leaning.${side(amount)}`, size);
}
