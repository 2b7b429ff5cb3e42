// The lists and their entries, whoever is allowed, and a customer's own senders.
import { entriesPath, get, sentence } from "./api.js";
import { badge, button, card, el, field, filters, heading, input, later, select } from "./dom.js";
import { editEntry, endField, entryField, lead, reasonField, ruleField, scopeField } from "./edit.js";
import { listProblems } from "./health.js";
import { address } from "./place.js";
import { askForSender } from "./remedy.js";
import { pagedTable, table } from "./table.js";
import { checked, count, counted, deedBadge, describeAction, listName, lookUp, moment, reasonOf } from "./words.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {import("./api.js").Fields} Fields */

const ORIGINS = [["", "All entries"], ["1", "Made by hand"]];

/** @returns {Promise<Row[]>} */
const allLists = async () => (await get("v1/lists", { built_in: "1" })).items;

/** @param {Row} list */
function condition(list) {
	if (list.error) return badge("Damaged", "bad");
	if (list.update_error) return badge("Update failed", "warn");
	return list.shadow ? badge("Paused", "warn") : badge("Active", "good");
}

/** @param {Row} row @param {string | null} role */
function entryName(row, role) {
	const link = row.entry.startsWith("/") || /[*?]/.test(row.entry) ? el("span") : lookUp(row.entry, row.for, role);
	link.replaceChildren(el("span", {}, row.unicode ?? row.entry));
	return [link, row.unicode && el("small", {}, row.entry), row.overruled_by && el("small", { class: "problem" }, sentence(row.overruled_by.message))];
}

/** @param {Row} row */
function entryDeed(row) {
	if (row.overruled_by) return badge("Overruled", "warn");
	if (row.state === "listed") return [...deedBadge(row), row.do && el("small", {}, row.do)];
	return badge(row.state === "excepted" ? "Exception" : "Removed");
}

/** @param {Row} token @param {Row} row */
function entryButton(token, row) {
	const [label, verb, text] = row.by_hand
		? ["Take back", "forget", `What was said of ${row.entry} by hand no longer counts.`]
		: ["Remove", "remove", `${row.entry} no longer counts, even after the list is updated.`];
	const title = token.for ? "Remove" : label;
	const content = () => [lead(text), reasonField(), !row.by_hand && endField()];
	if (row.changeable) return button(title, () => editEntry(title, row.list, content(), { verb, entry: row.entry, for: row.for }));
	return row.author ? el("a", { class: "button", href: address("changes", { search: row.entry }) }, "Undo in Changes") : badge("Set by the help desk");
}

/**
 * @param {Row} token @param {import("./table.js").Column | false} effect @param {string | null} role
 * @returns {import("./table.js").Columns}
 */
const entryColumns = (token, effect, role = null) => [
	{ title: token.for ? "Sender" : "Entry", cell: (row) => entryName(row, role) },
	effect,
	!token.for?.includes("@") && { title: "For", style: "name", cell: (row) => row.for ?? "Everyone" },
	{ title: "Reason", cell: (row) => (token.for ? row.reason : reasonOf(row)) },
	{ title: "Ends", cell: (row) => moment(row.expires) },
	{ title: "Matches", style: "number", cell: (row) => count(row.hits) },
	token.write && { title: "", style: "controls", cell: (row) => entryButton(token, row) },
];

/** @param {Fields} fields */
const entryFilters = (fields) => [
	field("Entry contains", input("search", fields.search, { type: "search" })),
	field("Only entries for", input("for", fields.for, { placeholder: "A mailbox or domain" })),
];

/** @param {Row} token @param {string} name @param {Fields} fields */
async function oneList(token, name, fields) {
	const list = (await allLists()).find((row) => row.list === name);
	if (!list) return [heading(name, "There is no such list.")];
	if (list.error) return [heading(name, ""), ...listProblems(list)];

	/** @param {string} title @param {string} verb @param {string} text @param {string} style */
	const control = (title, verb, text, style = "") => token.write && button(title, () => editEntry(title, name, [
		lead(text),
		entryField(list.check),
		verb === "add" && list.action === "map" && token.admin && ruleField(),
		scopeField(token, list.check),
		reasonField(),
		endField(),
	], { verb }), style);
	const effect = list.shadow ? "It is paused" : `Mail that matches is ${describeAction(list.action).fate}`;
	const query = { search: fields.search, for: fields.for, by_hand: fields.by_hand };
	const role = list.check.find((/** @type {string} */ part) => ["recipient", "client", "helo", "login"].includes(part));
	return [
		heading(name, `${counted(list.entries ?? 0, "entry", "entries")}. It checks ${checked(list.check)}. ${effect}.`,
			control("Add an exception", "except", `The list ${name} will pass it over, even if a wider entry matches.`),
			control("Add an entry", "add", `It goes on the list ${name}.`, "primary")),
		...listProblems(list),
		card("",
			filters(`lists/${encodeURIComponent(name)}`, ...entryFilters(fields), field("Show", select("by_hand", fields.by_hand, ORIGINS))),
			pagedTable(entriesPath(name), query, entryColumns(token, { title: "Does", cell: entryDeed }, role),
				Object.values(query).some(Boolean) ? "No entry matches these filters."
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
			{ title: "Does", cell: (row) => row.action && deedBadge(row) },
			{ title: "Entries", style: "number", cell: (row) => !row.error && count(row.entries ?? 0) },
			{ title: "By hand", style: "number", cell: (row) => !row.error && count(row.listings ?? 0) },
			{ title: "Updated", cell: (row) => moment(row.loaded) },
		], await allLists())])),
	];
}

/** @param {Row} token @param {Fields} fields @param {string} none */
const allowedTable = (token, fields, none) => pagedTable("v1/allowed", fields, entryColumns(token, !token.for && {
	title: "Kept as",
	cell: (row) => (row.state === "listed" ? ["An entry in ", listName(row, token)] : ["An exception to ", listName(row, token)]),
}), none);

/** @type {import("./main.js").View} */
export const allowed = ({ token, fields }) => [
	heading("Allowed", "Whoever was let through by hand, in whichever list that is kept."),
	card("",
		filters("allowed", ...entryFilters(fields)),
		allowedTable(token, { search: fields.search, for: fields.for }, fields.search || fields.for ? "No entry matches these filters." : "Nobody has been let through by hand.")),
];

/** @type {import("./main.js").View} */
export function senders({ token }) {
	/** @param {string} title @param {string} request @param {string} list @param {string} text @param {string} style */
	const control = (title, request, list, text, style = "") =>
		token.write && button(title, () => askForSender(token, title, request, list, text), style);
	return [
		heading("Your senders", `These count only for mail to ${token.for}.`,
			control("Allow a sender", "let-through", "allow", "For a sender whose mail is stopped by mistake."),
			control("Block a sender", "block", "local", "For a sender whose mail you do not want.", "primary")),
		card("Blocked senders", pagedTable(entriesPath("local"), { state: "listed" },
			entryColumns(token, { title: "Does", cell: entryDeed }), "You have blocked nobody.")),
		card("Allowed senders", allowedTable(token, {}, "You have allowed nobody. Allow a sender whose mail is refused by mistake.")),
	];
}
