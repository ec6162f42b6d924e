// Keep the page up to date without disturbing its reader, and search the overview.
const PAUSE_MS = 2000;
const MS_A_BUILDING = 5; // a long overview is fetched less often
const search = document.getElementById("search");
let only = null; // the verdict that was picked from the tally

// What is typed is sought in the names first, so that "Tower 7" does not also find every storey 7.
function narrow(page) {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const holds = (part) => words.every((word) => part.textContent.toLowerCase().includes(word));
  const rows = [...page.querySelectorAll(".site")];
  const byName = rows.some((row) => holds(row.querySelector("b")));
  for (const row of rows) {
    row.hidden = !holds(byName ? row.querySelector("b") : row) || (only !== null && row.dataset.verdict !== only);
  }
  for (const button of page.querySelectorAll(".tally button")) button.setAttribute("aria-pressed", button.dataset.verdict === only);
  const found = rows.filter((row) => !row.hidden).length;
  document.getElementById("matches").value = found < rows.length ? `${found} of ${rows.length}` : "";
}

// Children that have not changed stay where they are, with their focus and any selected text.
function update(shown, fresh) {
  const held = new Map([...shown.children].map((child, index) => [child.id || index, child]));
  const wanted = [...fresh.children].map((child, index) => {
    const old = held.get(child.id || index);
    return old?.isEqualNode(child) ? old : child;
  });
  const kept = new Set(wanted);
  for (const child of held.values()) if (!kept.has(child)) child.remove();
  let next = shown.firstElementChild;
  for (const child of wanted) {
    if (child === next) next = next.nextElementSibling;
    else shown.insertBefore(child, next);
  }
}

async function refresh() {
  let reached = false;
  try {
    const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(10000) });
    if (response.ok) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const focused = document.activeElement;
      if (search) narrow(page);
      for (const section of page.querySelectorAll("main > section")) update(document.getElementById(section.id), section);
      if (focused !== document.activeElement) document.getElementById(focused.id)?.focus({ preventScroll: true });
      document.title = page.title;
      reached = true;
    }
  } finally {
    document.getElementById("lost").hidden = reached;
    refreshSoon();
  }
}

function refreshSoon() {
  setTimeout(() => refresh().catch(() => {}), Math.max(PAUSE_MS, MS_A_BUILDING * document.querySelectorAll(".site").length));
}

if (search) {
  search.addEventListener("input", () => narrow(document));
  document.getElementById("summary").addEventListener("click", ({ target }) => {
    const picked = target.closest("button")?.dataset.verdict;
    if (picked) only = picked === only ? null : picked;
    narrow(document);
  });
  narrow(document);
}
refreshSoon();
