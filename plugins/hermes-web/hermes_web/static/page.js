// Every page works without this. It keeps a page current, and unfolds texts in place.

const PAUSE_MS = 2000;
const HIDDEN_PAUSE_MS = 60000; // often enough for the count in a tab's title
const main = document.querySelector("main");
const parse = (html) => new DOMParser().parseFromString(html, "text/html");

async function read(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

// Changes as little as it can, so that focus, scrolling and typed text stay where they are.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.dataset.text && old.dataset.text === fresh.dataset.text) return; // it may be unfolded
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}

function morphChildren(old, fresh) {
  const key = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? ""}`;
  const spare = Map.groupBy(old.childNodes, key);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(key(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    // Moving an element would take its focus, so only the spaces between elements move.
    while (kept?.tagName && next !== kept && !next.tagName) {
      const space = next;
      next = next.nextSibling;
      old.append(space);
    }
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) morph(kept, node);
  }
}

// What is to be approved is never replaced before a person's eyes.
function guard(page) {
  if (page.querySelector("main").dataset.shown === main.dataset.shown) return;
  delete main.dataset.live;
  document.getElementById("changed").hidden = false;
  for (const control of main.querySelectorAll("button, input")) control.disabled = true;
}

let isLeaving = false;
let isPressing = false;

async function update() {
  const page = parse(await read(location.href));
  if (isLeaving) return;
  if (main.dataset.shown) return guard(page);
  if (isPressing || !getSelection().isCollapsed) return;
  document.title = page.title;
  const [held, top] = landmark();
  morph(main, page.querySelector("main"));
  if (held?.isConnected) scrollBy(0, held.getBoundingClientRect().top - top);
}

// What is being read stays where it is, however much arrives above it.
function landmark() {
  for (const element of scrollY > 0 ? main.querySelectorAll(":is(tr, li, details, section)[id]") : []) {
    const { top } = element.getBoundingClientRect();
    if (top >= 0 && top < innerHeight) return [element, top];
  }
  return [];
}

async function keepCurrent() {
  const lost = document.getElementById("lost");
  for (let pause = 400; "live" in main.dataset; pause = Math.min(2 * pause, PAUSE_MS)) {
    await new Promise((wake) => {
      setTimeout(wake, document.hidden ? HIDDEN_PAUSE_MS : pause);
      document.onvisibilitychange = wake;
    });
    lost.hidden = await update().then(() => true, () => false);
  }
}

async function unfold(link) {
  const [fold, rest] = [link.closest(".fold"), link.closest(".rest")];
  const more = parse(await read(link.href)).querySelector(".fold");
  if (!rest.isConnected) return; // a second click
  const lines = fold.querySelector(".lines");
  lines.append(...more.querySelector(".lines").childNodes);
  rest.replaceWith(more.querySelector(".rest") ?? "");
  lines.tabIndex = -1;
  (fold.querySelector(".more") ?? lines).focus({ preventScroll: true });
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.matches("details")) target.open = true;
}

addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.pathname === location.pathname) reveal(link.hash);
  if (link.matches(".more")) {
    event.preventDefault();
    unfold(link).catch(() => location.assign(link.href));
  }
});
addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (isLeaving) event.preventDefault();
  isLeaving = true;
});
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.matches("textarea")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});
addEventListener("pageshow", () => (isLeaving = false));
addEventListener("pointerdown", () => (isPressing = true));
for (const type of ["pointerup", "pointercancel", "pointerover"]) {
  addEventListener(type, (event) => (isPressing = event.buttons > 0));
}

reveal(location.hash);
keepCurrent();
