// Keeps a page's address and search box true to what it shows, and follows a run that is not finished.

const SHORTEST_WAIT_MS = 2000;
const main = document.querySelector("main");

/** What the server sent for each block of the page. A block that it sends again unchanged is left alone. */
const sent = new Map([...main.children].map((block) => [block, block.outerHTML]));

/** An address that left the run to the default would show another run later, so it is completed. */
function completeAddress(page) {
  history.replaceState(null, "", page.querySelector("link[rel=canonical]").href + location.hash);
}

function isInUse() {
  return main.querySelector(":active, input:focus, select:focus, input:checked") || !getSelection().isCollapsed;
}

function show(fresh) {
  const isOpen = new Map([...main.querySelectorAll("details[id]")].map((each) => [each.id, each.open]));
  const focused = main.querySelector("a:focus");
  const blocks = [...fresh.children].map((block) => {
    const html = block.outerHTML;
    const kept = [...sent.keys()].find((old) => sent.get(old) === html) ?? block;
    sent.delete(kept);
    return [kept, html];
  });
  for (const outdated of sent.keys()) outdated.remove();
  sent.clear();
  blocks.forEach(([block, html], place) => {
    if (main.children[place] !== block) main.insertBefore(block, main.children[place] ?? null);
    sent.set(block, html);
  });
  for (const each of main.querySelectorAll("details[id]")) each.open = isOpen.get(each.id) ?? each.open;
  if (focused) [...main.querySelectorAll("a")].find((link) => link.href === focused.href)?.focus({ preventScroll: true });
  main.toggleAttribute("data-follows", fresh.hasAttribute("data-follows"));
}

async function refresh() {
  // While the server is away, the page stays as it is.
  const html = await fetch(location.href).then((response) => (response.ok ? response.text() : null)).catch(() => null);
  if (html === null || isInUse()) return;
  const page = new DOMParser().parseFromString(html, "text/html");
  show(page.querySelector("main"));
  document.title = page.title;
  completeAddress(page);
}

async function follow() {
  let took = 0;
  while (main.hasAttribute("data-follows")) {
    // A page that is slow to make is asked for less often, so that it does not hold up the others.
    await new Promise((wake) => setTimeout(wake, Math.max(SHORTEST_WAIT_MS, 4 * took)));
    const start = performance.now();
    if (!document.hidden) await refresh();
    took = performance.now() - start;
  }
}

// Going back restores what was typed on a page, which is the search that led away from it.
addEventListener("pageshow", () => main.querySelectorAll("form").forEach((form) => form.reset()));
completeAddress(document);
follow();
