// The API's values in a help desk's words.
import { address, badge, el } from "./dom.js";

/** @typedef {import("./api.js").Row} Row */

/** What happened to a mail, what happens to the next, and how grave that is.
 * @type {Record<string, [string, string, import("./dom.js").Tone]>} */
const ACTIONS = {
	reject: ["Refused", "refused", "bad"],
	tempfail: ["Delayed", "told to try again later", "warn"],
	discard: ["Discarded", "silently discarded", "bad"],
	quarantine: ["Held", "held for review", "warn"],
	tag: ["Marked", "delivered with a warning header", "warn"],
	log: ["Noted", "delivered and noted", "warn"],
	allow: ["Allowed", "always let through", "good"],
	accept: ["Delivered", "let through", "good"],
	map: ["Varies", "treated as each entry says", "warn"],
};

/** @type {Record<string, string>} */
const ROLES = {
	envelope: "senders",
	from: "From addresses",
	headers: "header addresses",
	recipient: "recipients",
	client: "sending servers",
	helo: "HELO names",
	login: "accounts",
};

/** @param {string} action */
export function describeAction(action) {
	const [past, fate, tone] = ACTIONS[action] ?? ["Unknown", "delayed, since a list cannot be read", "warn"];
	return { past, fate, tone };
}

/** @param {Row} row A verdict or a list. */
export function actionBadge(row) {
	const { past, tone } = describeAction(row.action);
	return row.shadow ? badge(`Would be ${past.toLowerCase()}`) : badge(past, tone);
}

/** @param {string[]} roles */
export const checked = (roles) => roles.map((role) => ROLES[role] ?? role).join(" and ");

/** @param {number} number */
export const count = (number) => number.toLocaleString("en");

/** @param {number} number @param {string} one @param {string} many */
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

/** @param {string | null} time */
export function moment(time) {
	if (!time) return null;
	const date = new Date(time);
	const thisYear = date.getFullYear() === new Date().getFullYear();
	const text = date.toLocaleString(undefined, thisYear
		? { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" }
		: { year: "numeric", month: "short", day: "numeric" });
	return el("time", { datetime: time, title: date.toLocaleString() }, text);
}

/**
 * A link that explains an address.
 * @param {string} text @param {string | null} scope
 */
export const lookUp = (text, scope = null) =>
	el("a", { href: address("search", { q: text || "<>", for: scope }) }, text || "(no sender)");

/** @param {Row} row It has `list`, and perhaps `for`. @param {Row} token */
export function listName({ list, for: scope }, token) {
	if (!token.for) return el("a", { href: address(`lists/${encodeURIComponent(list)}`) }, list);
	if (!scope) return el("span", {}, `${list} (site-wide)`);
	return el("span", {}, list === "local" ? "Blocked senders" : list === "allow" ? "Allowed senders" : list);
}
