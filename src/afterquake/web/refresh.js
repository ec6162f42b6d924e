// Fetch this page again, and replace the sections that changed.
const PAUSE_MS = 2000;

async function refresh() {
  let reached = false;
  try {
    const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(10000) });
    if (response.ok) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      for (const section of page.querySelectorAll("main > section")) {
        const shown = document.getElementById(section.id);
        if (!shown.isEqualNode(section)) shown.replaceWith(section);
      }
      document.title = page.title;
      reached = true;
    }
  } finally {
    document.getElementById("lost").hidden = reached;
    setTimeout(() => refresh().catch(() => {}), PAUSE_MS);
  }
}

setTimeout(() => refresh().catch(() => {}), PAUSE_MS);
