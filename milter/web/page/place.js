// Where the reader is. The address names the view, and the browser's history keeps the rest, for Back and reload.
import { queryString, storedSession } from "./api.js";

/** @typedef {{session?: string | null, scroll?: number, rows?: Record<string, number>, pasted?: string}} Place */

/** How far to scroll once the view has loaded.
 * @type {number | null} */
let pendingScroll = null;
/** @type {(() => void) | null} */
let onBack = null;
let shownHash = location.hash;
let scrollTimer = 0;

/**
 * The address of a view.
 * @param {string} path @param {import("./api.js").Fields} fields
 */
export const address = (path, fields = {}) => `#/${path}${queryString(fields)}`;

/** @returns {Place} */
export const place = () => history.state ?? {};

/** @param {Place} more */
export const remember = (more) => history.replaceState({ ...place(), ...more }, "");

export const leavePlace = () => history.replaceState(null, "", address(""));

/** Call it before a view is drawn. A place that somebody else left in the history is not shown. */
export function enterPlace() {
	if (place().session && place().session !== storedSession()) leavePlace();
	remember({ session: storedSession() });
	shownHash = location.hash;
	pendingScroll = place().scroll ?? 0;
}

/** Call it whenever a part of the view has loaded. */
export function restoreScroll() {
	if (pendingScroll === null) return;
	window.scrollTo(0, pendingScroll);
	if (!pendingScroll || !document.querySelector(".loading")) pendingScroll = null;
}

function saveScroll() {
	clearTimeout(scrollTimer);
	if (pendingScroll === null && place().session) remember({ scroll: window.scrollY });
}

/** Draws the current view again. */
export const refresh = () => window.dispatchEvent(new Event("refresh"));

/** @param {string} target @param {Place} state */
export function go(target, state = {}) {
	if (location.hash === target && place().pasted === state.pasted) history.replaceState(state, "");
	else history.pushState(state, "", target);
	refresh();
}

/**
 * The next Back stays on this view, and calls the function.
 * @param {() => void} handler
 */
export function catchBack(handler) {
	history.pushState(place(), "");
	onBack = handler;
}

export const releaseBack = () => (onBack = null);

history.scrollRestoration = "manual";
window.addEventListener("click", saveScroll, true);
window.addEventListener("scroll", () => {
	clearTimeout(scrollTimer);
	scrollTimer = setTimeout(saveScroll, 200);
});
window.addEventListener("popstate", () => {
	const handler = onBack;
	clearTimeout(scrollTimer);
	releaseBack();
	handler?.();
	if (!handler || location.hash !== shownHash) refresh();
});
