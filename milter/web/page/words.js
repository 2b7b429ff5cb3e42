// The API's values in a help desk's words.
import { badge, el } from "./dom.js";
import { address } from "./place.js";

/** @typedef {import("./api.js").Row} Row */

/** What happened to a mail, what happens to the next, what an entry does, and how grave that is.
 * @type {Record<string, [string, string, string, import("./dom.js").Tone]>} */
const ACTIONS = {
	reject: ["Refused", "refused", "Refuses", "bad"],
	tempfail: ["Delayed", "told to try again later", "Delays", "warn"],
	discard: ["Discarded", "silently discarded", "Discards", "bad"],
	quarantine: ["Held", "held for review", "Holds", "warn"],
	tag: ["Marked", "delivered with a warning header", "Marks", "warn"],
	log: ["Noted", "delivered and noted", "Notes", "warn"],
	allow: ["Allowed", "let through", "Allows", "good"],
	accept: ["Delivered", "let through", "Excepts", "good"],
	map: ["Varies", "treated as each entry says", "Varies by entry", "warn"],
};

/** What a list checks, what its entries can be, and examples.
 * @type {Record<string, [string, string, string]>} */
const ROLES = {
	envelope: ["senders", "Address or domain", "ann@example.com or example.com"],
	from: ["From addresses", "Address or domain", "ann@example.com or example.com"],
	headers: ["header addresses", "Address or domain", "ann@example.com or example.com"],
	recipient: ["recipients", "Recipient's address or domain", "bob@example.org or example.org"],
	client: ["sending servers", "IP address, network or server name", "192.0.2.7, 192.0.2.0/24 or example.com"],
	helo: ["HELO names", "HELO name", "mail.example.com"],
	login: ["accounts", "Account name", "bob or bob@example.org"],
};

/** @param {string} action */
export function describeAction(action) {
	const [past, fate, deed, tone] = ACTIONS[action] ?? ["Unknown", "delayed, since a list cannot be read", "Unknown", "warn"];
	return { past, fate, deed, tone };
}

/** @param {Row} record */
export function resultBadge(record) {
	const { past, tone } = describeAction(record.action);
	return record.shadow ? [badge("Delivered"), el("small", {}, `would be ${past.toLowerCase()}`)] : [badge(past, tone)];
}

/** @param {Row} row A list, or one of its entries. */
export function deedBadge(row) {
	const { deed, tone } = describeAction(row.action);
	return row.shadow ? [badge("Paused"), el("small", {}, `otherwise ${deed.toLowerCase()}`)] : [badge(deed, tone)];
}

/** @param {string[]} roles */
export function describeEntry(roles) {
	const [, label, example] = ROLES[roles[0]] ?? ["", "Entry", ""];
	return { label, example };
}

/** @param {string[]} roles */
export const checked = (roles) => roles.map((role) => ROLES[role]?.[0] ?? role).join(" and ");

/** @param {number} number */
export const count = (number) => number.toLocaleString("en");

/** @param {number} number @param {string} one @param {string} many */
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

/** @param {string | null} time */
export function moment(time) {
	if (!time) return null;
	const date = new Date(time);
	const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
	const text = date.toLocaleString(undefined, { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
	return el("time", { datetime: time, title: date.toLocaleString() }, text);
}

/**
 * A link that explains an address.
 * @param {string} text @param {string | null} scope @param {string | null} role
 */
export const lookUp = (text, scope = null, role = null) =>
	el("a", { href: address("search", { q: text || "<>", for: scope, as: role }) }, text || "(no sender)");

/** @param {Row} row It has `reason` and `author`. */
export const reasonOf = (row) => [row.reason, row.author && el("small", {}, `by ${row.author}`)];

/** @param {Row} row It has `list`, and perhaps `for`. @param {Row} token */
export function listName({ list, for: scope }, token) {
	if (!token.for) return el("a", { href: address(`lists/${encodeURIComponent(list)}`) }, list);
	if (!scope) return el("span", {}, `${list} (site-wide)`);
	return el("span", {}, list === "local" ? "Blocked senders" : list === "allow" ? "Allowed senders" : list);
}
