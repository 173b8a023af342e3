// Build elements. Strings only ever become text nodes, so no data can become markup.

const site = JSON.parse(document.getElementById("data").textContent);
// What the pages about one model show. The live site asks for it when one of them is opened.
let report = site.live ? null : site;
const byId = (id) => document.getElementById(id);

// These could hide a disguise, or turn the text around them backwards.
const UNSEEN = /[\u0000-\u0008\u000e-\u001f\u00ad\u200b\u202a-\u202e\u2060-\u2069\ufeff]/g;

function visible(text) {
  const code = (mark) => mark.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  return text.replace(UNSEEN, (mark) => `[U+${code(mark)}]`);
}

function filled(node, classes, parts) {
  node.classList.add(...classes.filter(Boolean));
  for (const part of parts.flat(Infinity)) {
    if (part instanceof Node) node.append(part);
    else if (typeof part === "string") node.append(visible(part));
    else if (part) Object.entries(part).forEach(([name, value]) => setOn(node, name, value));
  }
  return node;
}

function setOn(node, name, value) {
  if (typeof value === "function") node.addEventListener(name, value);
  else if (name.startsWith("--")) node.style.setProperty(name, value);
  else if (value !== null) node.setAttribute(name, value);
}

// html("p.note", {title: "..."}, "text", child). Objects hold attributes, listeners and variables.
function html(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElement(tag), classes, parts);
}

function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

function refill(node, ...parts) {
  node.replaceChildren();
  return filled(node, [], parts);
}

const note = (...parts) => html("p.note", parts);
const button = (name, click, classes = "") =>
  html(`button.${classes}`, { type: "button", click }, name);
const command = (text) => html("code.command", text);
const card = (name, title, ...parts) => html(`section.card.${name}`, html("h2", title), parts);

function table(names, rows) {
  const head = html(
    "tr",
    names.map((name) => html("th", { scope: "col" }, name)),
  );
  return html("div.scrolls", html("table.grid", html("thead", head), html("tbody", rows)));
}

function tableRow(cells, classes = "") {
  const [name, ...rest] = cells;
  return html(
    `tr.${classes}`,
    html("th", { scope: "row" }, name),
    rest.map((c) => html("td", c)),
  );
}

const stat = (value, name, extra) =>
  html("div.stat", html("b", value), html("span", name), extra && html("small", extra));
