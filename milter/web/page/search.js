// Explains a verdict, and offers the remedy.
import { get } from "./api.js";
import { address, badge, button, card, el, empty, field, form, go, heading, input, later, notice } from "./dom.js";
import { edit } from "./edit.js";
import { allLists } from "./lists.js";
import { table } from "./table.js";
import { verdictColumns } from "./verdicts.js";
import { actionBadge, checked, describeAction, listName, lookUp, moment } from "./words.js";

/** @typedef {import("./api.js").Row} Row */

const REFERENCE = /\bref[\s=:]+([0-9a-z]{8,}-[0-9a-z-]{4,})/i;
const ADDRESSES = /[^\s<>()"',;:=]{1,64}@[\p{L}\p{N}.-]{0,253}[\p{L}\p{N}]/gu;
const IP_ADDRESS = /^\[?(\d+(\.\d+){3}|[0-9a-f.]*(:[0-9a-f.]*){2,})\]?$/i;

/**
 * What is worth keeping of a pasted bounce: its reference, or else its addresses.
 * @param {string} text
 */
export function distil(text) {
	const reference = REFERENCE.exec(text);
	if (reference) return reference[1];
	return (/\s/.test(text) && [...new Set(text.match(ADDRESSES))].slice(0, 10).join(" ")) || text.slice(0, 500);
}

/** @param {[string, import("./dom.js").Child | import("./dom.js").Child[]][]} facts */
const factList = (facts) =>
	el("dl", {}, facts.flatMap(([name, value]) => (value ? [el("div", {}, el("dt", {}, name), el("dd", {}, value))] : [])));

/** @param {Row} row A list's finding, or a record. */
function origin(row) {
	if (row.listing) return [row.listing.reason, el("small", {}, `by ${row.listing.author}, `, moment(row.listing.time))];
	if (row.loads?.length) return ["Came with the list", el("small", {}, moment(row.loads[row.loads.length - 1].time))];
	return null;
}

/** @param {Row} record @param {Row} token */
const recordCard = (record, token) => card("What happened to this mail", factList([
	["Result", actionBadge(record)],
	["When", moment(record.time)],
	["From", lookUp(record.header_address ?? record.from ?? record.sender)],
	["Envelope sender", (record.header_address ?? record.from ?? record.sender) !== record.sender && lookUp(record.sender)],
	["To", record.mailbox ? `${record.recipient}, which leads to ${record.mailbox}` : record.recipient],
	["Sending server", record.client],
	["List", record.list && listName(record, token)],
	["Matching entry", record.entry],
	["Why it was listed", origin(record)],
	["Cause", record.because_of && "Another recipient's settings were applied to the whole message."],
	["SPF result", record.spf],
	["Allowed sender", record.allow && `${record.allow.entry} ${record.allow.note}.`],
	["Reference", record.reference],
]));

/** @param {Row} answer */
function missingRecord(answer) {
	const text = answer.elsewhere ? `That mail was handled by ${answer.host ?? "another mail server"}. Look it up there.`
		: answer.expired ? "That mail is older than the records that are kept. Search for the sender instead."
			: "It may be mistyped, or its record was erased. Search for the sender instead.";
	return notice("warn", "This server has no record with that reference", el("p", {}, text));
}

/**
 * The ways to let a sender through. A customer can change only their own two lists.
 * @param {Row} token @param {Row[]} blocks @param {string} entry @param {string | undefined} recipient
 */
function unblockButtons(token, blocks, entry, recipient) {
	/** @param {string} title @param {string | null} scope @param {{list: string, verb: string}[]} steps @param {string} style */
	const remedy = (title, scope, steps, style) => button(title, () =>
		edit(token, { title, text: `This is about ${entry} alone, and other entries stay as they are.`, entry, scope, steps }), style);
	const excepts = blocks.map(({ list }) => ({ list, verb: "except" }));

	if (token.for) {
		const own = blocks.some((row) => row.list === "local" && row.for);
		const others = blocks.some((row) => row.list !== "local");
		const steps = [...(own || !others ? [{ list: "local", verb: "except" }] : []), ...(others ? [{ list: "allow", verb: "add" }] : [])];
		return [remedy("Let this sender through", recipient ?? null, steps, "primary")];
	}
	const scope = recipient ?? blocks.find((row) => row.for)?.for;
	return [
		scope && remedy(`Let through for ${scope} only`, scope, excepts, "primary"),
		blocks.every((row) => !row.for) && remedy("Let through for everyone", null, excepts, scope ? "" : "primary"),
	];
}

/** @param {Row} token @param {string} entry @param {string | undefined} recipient */
async function blockButtons(token, entry, recipient) {
	const list = !IP_ADDRESS.test(entry) ? "local"
		: !token.for && (await allLists()).find((row) => row.check?.includes("client") && row.action !== "allow")?.list;
	/** @param {string} title @param {string | null} scope */
	const remedy = (title, scope) => list && button(title, () =>
		edit(token, { title, text: `Mail from ${entry} will be stopped.`, entry, scope, steps: [{ list, verb: "add" }] }));
	if (token.for) return [remedy("Block this sender", recipient ?? null)];
	return [recipient && remedy(`Block for ${recipient} only`, recipient), remedy("Block for everyone", null)];
}

/** @param {Row} token @param {Row} answer @param {string | undefined} recipient */
async function verdictNotice(token, answer, recipient) {
	const { fate, tone } = describeAction(answer.action);
	/** @type {Row[]} */
	const listed = answer.lists.filter((/** @type {Row} */ row) => row.state === "listed" && row.action !== "allow");
	const matched = answer.record?.matched;
	const outgoing = matched === "recipient" || listed.some((row) => row.list === answer.list && row.check.includes("recipient"));
	// Letting a sender in must not also undo their wish to get no mail, nor the other way round.
	const blocks = listed.filter((row) => row.check.includes("recipient") === outgoing);
	const stopped = Boolean(answer.action) && tone !== "good";
	const scope = outgoing ? undefined : recipient;
	const buttons = !token.write || !answer.action ? []
		: stopped ? unblockButtons(token, blocks, answer.address, scope)
			: !matched || ["envelope", "from", "headers"].includes(matched) ? await blockButtons(token, answer.address, scope) : [];

	return notice(tone, `Mail ${outgoing ? "to" : "from"} ${answer.address}${scope ? ` to ${scope}` : ""} is ${answer.record ? "now " : ""}${fate}`,
		el("p", {}, answer.list
			? ["It matches ", el("b", {}, answer.entry), " in the list ", listName(answer, token), answer.for && `, for ${answer.for}`, "."]
			: "No list blocks it."),
		stopped && answer.shadow && el("p", {}, "For now that is only recorded, and the mail is let through."),
		el("div", { class: "buttons" }, buttons));
}

/** @param {Row} token @param {Row[]} rows */
const findings = (token, rows) => rows.length > 0 && card("What the lists say", table([
	{ title: "List", cell: (row) => [listName(row, token), el("small", {}, `checks ${checked(row.check)}`)] },
	{ title: "Says", cell: (row) => (row.state === "listed" ? actionBadge(row)
		: badge(row.state === "excepted" ? "Exception" : row.state === "unknown" ? "Cannot be read" : "No longer listed")) },
	{ title: "Entry", cell: (row) => row.entry ?? row.history[0]?.entry },
	{ title: "For", cell: (row) => row.entry && (row.for ?? "Everyone") },
	{ title: "Why", cell: (row) => origin(row) ?? origin({ listing: row.history[0] }) },
], rows));

/** @param {Row} token @param {string} query @param {string | undefined} scope */
async function explain(token, query, scope) {
	const answer = await get("v1/why", { query, for: scope });
	const { record } = answer;
	if (record === null) return [missingRecord(answer)];
	if (!answer.lists) return [recordCard(record, token)];

	const recipient = record ? record.mailbox ?? record.recipient : scope;
	/** @param {string} title @param {Row[]} rows */
	const recent = (title, rows) => rows.length > 0 && card(title, table(verdictColumns(token), rows));
	return [
		await verdictNotice(token, answer, recipient),
		record && recordCard(record, token),
		findings(token, answer.lists),
		recent("Stopped mail from this sender", answer.sent),
		recent("Stopped mail to this address", answer.received),
	];
}

/** @type {import("./main.js").View} */
export function search({ token, fields }) {
	const query = fields.q ?? "";
	const several = query.includes(" ") ? query.match(ADDRESSES) ?? [] : [];
	return [
		heading("Why was it stopped?", "Paste a bounce or its reference into the search box, or type an address, a domain or an IP address.",
			/[.:@]/.test(query) && !token.for?.includes("@") && form((values) => go(address("search", { q: query, ...values })), { class: "filters" },
				field("For mail to", input("for", fields.for, { placeholder: token.for ?? "Anyone" })), el("button", {}, "Check"))),
		!query ? card("", empty("Nothing has been looked up yet."))
			: several.length > 1 ? card("That text has no reference. Which is the sender?", el("ul", {}, several.map((text) => el("li", {}, lookUp(text)))))
				: later(() => explain(token, query, fields.for)),
	];
}
