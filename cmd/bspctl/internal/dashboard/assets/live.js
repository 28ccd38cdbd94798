// Keeps a page current: fetches it again, and changes only what differs, so that the reader's scrolling,
// selection and focus survive. Everything comes parsed from the server's own markup; no string becomes HTML here.
const main = document.querySelector("main");
const outage = document.getElementById("outage");
const pause = document.getElementById("pause");
let paused = false;
let updated = new Date();

function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeName !== fresh.nodeName) return node.replaceWith(fresh);
  if (node.nodeType !== Node.ELEMENT_NODE) return void (node.nodeValue = fresh.nodeValue);
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue; // The reader opens and closes things.
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  const had = [...node.childNodes];
  const has = [...fresh.childNodes];
  has.forEach((child, i) => (i < had.length ? patch(had[i], child) : node.append(child)));
  had.slice(has.length).forEach((child) => child.remove());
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
    patch(main, fresh);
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
