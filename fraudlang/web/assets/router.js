// Every page has an address, such as #record?source=site&id=7, so links and Back work.

const pages = new Map();
const current = { name: null, values: {}, visit: 0 };

// `build(values)` gives the page's contents, or a promise of them. With a `tab` it is in the
// navigation, by its `place`. `keys(event)` gives its actions by key, and `leave()` tidies up.
// `shown()` runs once it is drawn, and `undone(record)` in place of going to a record after undo.
function addPage(name, page) {
  pages.set(name, page);
}

const isLead = () => site.user?.role === "lead";
const address = (name, values = {}) => `#${name}?${queryOf(values)}`.replace(/\?$/, "");
const go = (name, values) => (location.hash = address(name, values));
// A link where that page exists, as it may not in an export, and otherwise plain text.
const linkTo = (name, values, ...parts) =>
  pages.has(name) ? html("a", { href: address(name, values) }, parts) : html("span", parts);

const tabs = () =>
  [...pages].filter(([, page]) => page.tab).sort(([, a], [, b]) => a.place - b.place);

async function showPage() {
  const [asked, query] = location.hash.slice(1).split(/\?(.*)/s);
  const name = pages.has(asked) ? asked : tabs()[0][0];
  const values = Object.fromEntries(new URLSearchParams(query));
  pages.get(current.name)?.leave?.();
  const { visit } = Object.assign(current, { name, values, visit: current.visit + 1 });
  for (const [other] of tabs()) {
    byId(`tab-${other}`).setAttribute("aria-current", other === name ? "page" : "false");
  }
  const view = html("div.view", { id: `view-${name}` }, html("p.empty", "Loading…"));
  refill(byId("views"), view);
  let contents;
  try {
    contents = await pages.get(name).build(values);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 401) location.reload();
    contents = html("p.empty", { role: "alert" }, error.message);
  }
  if (visit !== current.visit) return;
  refill(view, contents);
  pages.get(name).shown?.();
}
