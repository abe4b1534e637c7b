// Fetches each page's content with the session's key, which only this origin's storage has.
// The server renders and escapes all markup.

const KEY = "orga-key";
const FOLLOW_PAUSE_MS = 700;

const content = /** @type {HTMLElement} */ (document.getElementById("content"));
const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));
const unreachable = /** @type {HTMLElement} */ (document.getElementById("unreachable"));
let showing = new AbortController();
let shownMarkup = "";
let hasScrolled = false;

/**
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<{status: number, text: string}>}
 */
async function ask(path, options) {
  try {
    const headers = { "X-Orga-Key": localStorage.getItem(KEY) ?? "" };
    const answer = await fetch(path, { ...options, headers, redirect: "error" });
    // Any other status is a proxy's, whose page is not ours to show.
    if ([200, 401, 422].includes(answer.status)) {
      return { status: answer.status, text: await answer.text() };
    }
  } catch {
    // The same is said below.
  }
  return { status: 0, text: unreachable.innerHTML };
}

/**
 * Keeps what is open, and where the keyboard is.
 * @param {string} markup
 */
function replaceContent(markup) {
  // Text that is selected would be lost for nothing.
  if (markup === shownMarkup && !content.hasAttribute("aria-busy")) {
    return;
  }
  shownMarkup = markup;
  const open = [...content.querySelectorAll("details[open]")].map((one) => one.id);
  const stops = () => [...content.querySelectorAll("a, button, summary")];
  const focused = stops().find((one) => one === document.activeElement);
  const name = (/** @type {Element} */ one) =>
    one.id || `${one.parentElement?.id} ${one.textContent}`;
  const focusedName = focused && name(focused);
  content.innerHTML = markup;
  content.removeAttribute("aria-busy");
  for (const id of open) {
    document.getElementById(id)?.setAttribute("open", "");
  }
  const same = stops().find((one) => name(one) === focusedName);
  if (same instanceof HTMLElement) {
    same.focus({ preventScroll: true });
  }
}

/**
 * Shows the page of the present address. While a part is late, it asks again and waits for longer.
 * @param {{attempt?: string, after?: string}} how `after` waits for news of tickets after this.
 */
async function show(how = { attempt: "0" }) {
  showing.abort();
  showing = new AbortController();
  const { signal } = showing;
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(how)) {
    query.set(name, value);
  }
  const { status, text } = await ask(`/view/${content.dataset.page}?${query}`, { signal });
  if (signal.aborted) {
    return;
  }
  replaceContent(text);
  scrollToTarget();
  const marked = (/** @type {string} */ name) =>
    content.querySelector(`[${name}]`)?.getAttribute(name);
  const attempt = marked("data-attempt");
  // A page that was following goes on once the console answers again.
  const after = marked("data-news") ?? (status === 0 ? how.after : undefined);
  if (attempt) {
    void show({ attempt });
  } else if (after) {
    setTimeout(() => signal.aborted || show({ after }), FOLLOW_PAUSE_MS);
  }
}

/** Goes once to what the address names, which may be in a part that comes late. */
function scrollToTarget() {
  const target = hasScrolled ? null : document.getElementById(location.hash.slice(1));
  target?.scrollIntoView();
  hasScrolled ||= target !== null;
}

/** @param {HTMLFormElement} form */
async function act(form) {
  for (const button of content.querySelectorAll("button")) {
    button.disabled = true;
  }
  showing.abort();
  content.setAttribute("aria-busy", "true");
  const fields = [...form.querySelectorAll("input")].map((one) => [one.name, one.value]);
  const { status, text } = await ask("/act", { method: "POST", body: new URLSearchParams(fields) });
  const then = form.closest("[data-then]")?.getAttribute("data-then");
  if (then && status === 200) {
    history.replaceState(null, "", then);
  }
  notice.innerHTML = status === 401 ? "" : text;
  notice.focus();
  await show();
}

/** Uses up the link in the address, and says whether there may be a session to go on with. */
async function signIn() {
  const body = new URLSearchParams({ token: location.hash.slice(1) });
  history.replaceState(null, "", "/");
  const { status, text } = await ask("/sign-in", { method: "POST", body });
  if (status === 200) {
    localStorage.setItem(KEY, text);
  } else if (status === 422) {
    notice.innerHTML = text;
  } else {
    replaceContent(text);
    return false;
  }
  return true;
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target instanceof HTMLFormElement) {
    void act(event.target);
  }
});

// A phone keeps a page open for days.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && !content.hasAttribute("aria-busy")) {
    // What went well then, such as a stop, may have been reversed since.
    notice.querySelector(".good")?.remove();
    void show();
  }
});

if (location.pathname !== "/sign-in" || (await signIn())) {
  await show();
}
