// Showing the page that the address names.

const BROWSER_PAGES = new Map([["cases", listPage], ["case", casePage]]);
let lastPage;
let overviewScroll = 0;

function route() {
  const [, page, search] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  const query = Object.fromEntries([...new URLSearchParams(search)].filter(([, value]) => value));
  const [overview, browser, browse] = [byId("overview"), byId("browser"), BROWSER_PAGES.get(page)];
  const focused = document.activeElement.id;

  if (!overview.hidden) overviewScroll = scrollY;
  if (browse) fill(browser, browse(query));
  else if (!overview.hasChildNodes()) fill(overview, overviewPage());
  [overview.hidden, browser.hidden] = [Boolean(browse), !browse];
  byId("to-overview").ariaCurrent = browse ? null : "page";
  byId("to-cases").ariaCurrent = browse ? "page" : null;

  // A control that was redrawn keeps the focus. On a new page, the keyboard starts at its top.
  if (lastPage !== undefined) {
    const kept = page === lastPage && byId(focused);
    (kept || (browse ? browser : overview).querySelector(".start")).focus({ preventScroll: true });
    if (!kept) scrollTo(0, browse ? 0 : overviewScroll);
  }
  lastPage = page;
}

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
route();
