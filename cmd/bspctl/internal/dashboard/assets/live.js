// Keeps a page current: fetches it again, and changes only what differs, so that the reader's scrolling,
// selection and focus survive. Everything comes parsed from the server's own markup; no string becomes HTML here.
const main = document.querySelector("main");
const outage = document.getElementById("outage");
const pause = document.getElementById("pause");
let paused = false;
let updated = new Date();

// An element with an id is the same one wherever it moves, as a job does from one list to the next. Any other is
// known among its siblings by its data-key, or else by its tag and its turn. Text goes with the element before it.
function childrenByKey(parent) {
  const turns = new Map();
  let key = "";
  return new Map([...parent.childNodes].map((child) => {
    if (child.nodeType !== Node.ELEMENT_NODE) return [(key = `after ${key}`), child];
    const name = [child.nodeName, child.id, child.dataset.key].join(" ");
    turns.set(name, (turns.get(name) ?? 0) + 1);
    return [(key = `${turns.get(name)} ${name}`), child];
  }));
}

// A job that newer ones push off the page stays for as long as the reader has some of it selected.
const isSelectedJob = (node) => node.matches?.("tr[id]") && !getSelection().isCollapsed && getSelection().containsNode(node, true);

function patch(node, fresh, byId) {
  if (node.isEqualNode(fresh)) return node;
  if (node.nodeType !== Node.ELEMENT_NODE) return Object.assign(node, { nodeValue: fresh.nodeValue });
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue; // The reader opens and closes things.
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  const had = childrenByKey(node);
  const children = [...childrenByKey(fresh)].map(([key, child]) =>
    patch(had.get(key) ?? byId.get(`${child.nodeName} ${child.id}`) ?? child.cloneNode(), child, byId));
  const kept = new Set(children);
  [...node.childNodes].filter((child) => !kept.has(child) && !isSelectedJob(child)).forEach((child) => child.remove());
  let next = node.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else node.insertBefore(child, next);
  }
  return node;
}

// A node that is moved loses the selection and the focus, so they are given back.
function show(fresh) {
  const selection = getSelection();
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  const selected = selection.isCollapsed ? "" : selection.getRangeAt(0).toString();
  const focused = document.activeElement;
  patch(main, fresh, new Map([...main.querySelectorAll("[id]")].map((e) => [`${e.nodeName} ${e.id}`, e])));
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  if (!selected || !selection.isCollapsed) return;
  const holds = (node, offset) => node.isConnected && offset <= (node.length ?? node.childNodes.length);
  if (holds(anchorNode, anchorOffset) && holds(focusNode, focusOffset)) {
    selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
    if (selection.getRangeAt(0).toString() !== selected) selection.removeAllRanges(); // It must never become other text.
  }
}

// Says why the page is out of date, or with no reason that it is current again.
function warn(reason) {
  const text = reason ? `${reason}. This is how things stood at ${updated.toLocaleTimeString()}.` : "";
  if (outage.textContent !== text) outage.textContent = text;
}

async function update() {
  // During an election the answer is only late, but the page must not pass for current meanwhile.
  const late = setTimeout(() => outage.textContent || warn("Waiting for the cluster"), 3000);
  try {
    const response = await fetch(location.href);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("main");
    if (response.status >= 500 && !main.querySelector(".problem")) {
      outage.title = fresh.querySelector("p").textContent;
      return warn(fresh.querySelector("h1").textContent);
    }
    show(fresh);
    document.title = page.title;
    updated = new Date();
    warn("");
  } catch {
    outage.title = "";
    warn("bspctl ui has stopped; start it again for a new link");
  } finally {
    clearTimeout(late);
  }
}

pause.addEventListener("click", () => {
  paused = !paused;
  pause.textContent = paused ? "Paused" : "Live";
  pause.classList.toggle("paused", paused);
});

while (main.hasAttribute("data-live")) {
  pause.hidden = false;
  await new Promise((resolve) => setTimeout(resolve, 1000));
  if (!paused && !document.hidden) await update();
}
pause.hidden = true;
