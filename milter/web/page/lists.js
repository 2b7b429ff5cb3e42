// The lists and their entries, and a customer's own senders.
import { entriesPath, get } from "./api.js";
import { badge, button, card, el, field, filters, heading, input, later, notice } from "./dom.js";
import { edit } from "./edit.js";
import { pagedTable, table } from "./table.js";
import { actionBadge, checked, count, counted, describeAction, listName, lookUp, moment } from "./words.js";

/** @typedef {import("./api.js").Row} Row */

/** These two exist before anything is put in them. */
const BUILT_IN = [
	{ list: "allow", action: "allow", check: ["envelope"], entries: 0, listings: 0 },
	{ list: "local", action: "reject", check: ["envelope"], entries: 0, listings: 0 },
];

/** @returns {Promise<Row[]>} */
export async function allLists() {
	/** @type {Row[]} */
	const known = (await get("v1/lists")).items;
	return [...known, ...BUILT_IN.filter(({ list }) => !known.some((row) => row.list === list))];
}

/** @param {Row} list */
function condition(list) {
	if (list.error) return badge("Damaged", "bad");
	if (list.update_error) return badge("Update failed", "warn");
	return list.shadow ? badge("Paused", "warn") : badge("Active", "good");
}

/** @param {Row} row @param {Row} list */
function entryState(row, list) {
	if (row.state !== "listed") return badge(row.state === "excepted" ? "Exception" : "Removed");
	return list.action === "allow" ? badge("Allowed", "good") : badge("Blocked", "bad");
}

/** @param {Row} token @param {Row} row */
function entryButton(token, row) {
	const [label, verb, text] = row.by_hand
		? ["Take back", "forget", `What was said of ${row.entry} by hand no longer counts.`]
		: ["Remove", "remove", `${row.entry} no longer counts, even after the list is updated.`];
	const title = token.for ? "Remove" : label;
	return button(title, () => edit(token, { title, text, entry: row.entry, scope: row.for, steps: [{ list: row.list, verb }] }));
}

/** @param {Row} token @param {Row} list @param {import("./api.js").Fields} fields @param {string} none */
const entries = (token, list, fields, none) => pagedTable(entriesPath(list.list), fields, [
	{ title: token.for ? "Sender" : "Entry", cell: (row) => lookUp(row.entry, row.for) },
	{ title: "State", cell: (row) => entryState(row, list) },
	!token.for?.includes("@") && { title: "For", cell: (row) => row.for ?? "Everyone" },
	{ title: "Reason", cell: (row) => [row.reason, !token.for && row.author && el("small", {}, `by ${row.author}`)] },
	{ title: "Ends", cell: (row) => moment(row.expires) },
	{ title: "Matches", style: "number", cell: (row) => count(row.hits ?? 0) },
	token.write && { title: "", style: "controls", cell: (row) => entryButton(token, row) },
], none);

/** @param {Row} token @param {string} name @param {import("./api.js").Fields} fields */
async function oneList(token, name, fields) {
	const list = (await allLists()).find((row) => row.list === name);
	if (!list) return [heading(name, "There is no such list.")];
	if (list.error) return [heading(name, ""), notice("bad", "This list cannot be read", el("p", {}, list.error))];

	/** @param {string} title @param {string} verb @param {string} text @param {string} style */
	const control = (title, verb, text, style = "") =>
		token.write && button(title, () => edit(token, { title, text, steps: [{ list: name, verb }] }), style);
	const { fate } = describeAction(list.action);
	return [
		heading(name, `${counted(list.entries, "entry", "entries")}. It checks ${checked(list.check)}, and mail that matches is ${fate}.`,
			control("Add an exception", "except", `The list ${name} will pass it over, even if a wider entry matches.`),
			control("Add an entry", "add", `Mail that matches it will be ${fate}.`, "primary")),
		list.shadow && notice("warn", "This list is paused", el("p", {}, "Mail that it matches is recorded, but let through.")),
		list.update_error && notice("warn", "The last update failed", el("p", {}, list.update_error)),
		card("",
			filters(`lists/${encodeURIComponent(name)}`,
				field("Entry contains", input("search", fields.search, { type: "search" })),
				field("Only entries for", input("for", fields.for, { placeholder: "A mailbox or domain" }))),
			entries(token, list, { search: fields.search, for: fields.for },
				fields.search || fields.for ? "No entry matches these filters."
					: list.entries ? "This list keeps no text of its entries. The search box still tells whether an address is on it."
						: "This list is empty.")),
	];
}

/** @type {import("./main.js").View} */
export function lists({ token, part, fields }) {
	if (part) return [later(() => oneList(token, part, fields))];
	return [
		heading("Lists", "What mail is checked against."),
		card("", later(async () => [table([
			{ title: "List", cell: (row) => el("strong", {}, listName(row, token)) },
			{ title: "State", cell: condition },
			{ title: "Checks", cell: (row) => checked(row.check ?? []) },
			{ title: "Mail is", cell: (row) => row.action && actionBadge({ action: row.action }) },
			{ title: "Entries", style: "number", cell: (row) => !row.error && count(row.entries) },
			{ title: "By hand", style: "number", cell: (row) => !row.error && count(row.listings) },
			{ title: "Updated", cell: (row) => moment(row.loaded) },
		], await allLists())])),
	];
}

/** @type {import("./main.js").View} */
export function senders({ token }) {
	const [allowed, blocked] = BUILT_IN;
	/** @param {string} title @param {Row} list @param {string} text @param {string} style */
	const control = (title, list, text, style = "") =>
		token.write && button(title, () => edit(token, { title, text, steps: [{ list: list.list, verb: "add" }] }), style);
	return [
		heading("Your senders", `These count only for mail to ${token.for}.`,
			control("Allow a sender", allowed, "Their mail will reach you even if a spam list has them."),
			control("Block a sender", blocked, "Their mail to you will be refused.", "primary")),
		card("Blocked senders", entries(token, blocked, {}, "You have blocked nobody.")),
		card("Allowed senders", entries(token, allowed, {}, "You have allowed nobody. Allow a sender whose mail is refused by mistake.")),
	];
}
