"use strict";

const address = new URL(location);
address.searchParams.delete("token");
history.replaceState(null, "", address);

const stale = document.getElementById("stale");

async function refresh() {
  const reply = await fetch(address).catch(() => {
    throw new Error("gemdeck is not answering. Run `gemdeck dashboard` again.");
  });
  const text = await reply.text();
  if (!reply.ok) throw new Error(text);
  const fresh = new DOMParser().parseFromString(text, "text/html");
  document.title = fresh.title;
  const main = document.querySelector("main");
  const parts = [...fresh.querySelector("main").children];
  if (parts.length !== main.children.length) main.replaceChildren(...parts);
  parts.forEach((part, i) => part.isEqualNode(main.children[i]) || main.children[i].replaceWith(part));
}

async function keepFresh() {
  try {
    if (!document.hidden) {
      await refresh();
      stale.hidden = true;
    }
  } catch (error) {
    stale.textContent = `These figures are out of date: ${error.message}`;
    stale.hidden = false;
  }
  setTimeout(keepFresh, 2000);
}

setTimeout(keepFresh, 2000);
