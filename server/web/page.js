"use strict";

const address = new URL(location);
address.searchParams.delete("token");
history.replaceState(null, "", address);

const stale = document.getElementById("stale");
const silence = "gemdeck is not answering. Resume it, or run “gemdeck dashboard” again.";
let updated = new Date();
let timer;

// patch changes only what differs, so that focus, selection and an open table stay as they are.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || !old.attributes) return old.replaceWith(fresh);
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const [had, has] = [[...old.childNodes], [...fresh.childNodes]];
  has.forEach((child, i) => (had[i] ? patch(had[i], child) : old.append(child)));
  had.slice(has.length).forEach((child) => child.remove());
}

function markStale(cause) {
  const warning = `These figures are out of date, from ${updated.toLocaleTimeString()}: ${cause}`;
  if (stale.textContent !== warning) stale.textContent = warning; // or a screen reader repeats it
  stale.hidden = false;
  document.title = "Out of date · gemdeck";
}

async function refresh() {
  const reply = await fetch(address);
  const text = await reply.text();
  if (!reply.ok) return markStale(text);
  const fresh = new DOMParser().parseFromString(text, "text/html");
  patch(document.querySelector("main"), fresh.querySelector("main"));
  document.title = fresh.title;
  updated = new Date();
  stale.hidden = true;
}

// A suspended server takes the request and answers only once it is resumed.
async function keepFresh() {
  timer = null;
  const overdue = setTimeout(markStale, 3000, silence);
  await refresh().catch(() => markStale(silence));
  clearTimeout(overdue);
  timer = setTimeout(keepFresh, document.hidden ? 30000 : 2000);
}

document.addEventListener("visibilitychange", () => {
  if (document.hidden || !timer) return;
  clearTimeout(timer);
  keepFresh();
});

timer = setTimeout(keepFresh, 2000);
