// Shows the server's explanation of a verdict, with the remedy that it names.
import { ApiError, get, post, sentence } from "./api.js";
import { badge, card, el, empty, field, form, heading, icon, input, later, notice } from "./dom.js";
import { missingHosts } from "./health.js";
import { address, go, place } from "./place.js";
import { remedies, unlisting } from "./remedy.js";
import { table } from "./table.js";
import { senderLink, verdictColumns } from "./verdicts.js";
import { checked, deedBadge, describeAction, listName, lookUp, moment, resultBadge } from "./words.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {import("./dom.js").Child} Child */

/** A longer text, such as a bounce, stays out of the page's address. */
const SHORT_TEXT = /^.{0,200}$/;
const RECENT_ROWS = 10;
const DELIVERING = ["accept", "allow", "log", "tag"];

/** @param {Row} token */
const subjects = (token) => (token.for ? "an address or a domain" : "an address, a domain or an IP address");

/**
 * It is a text area, since a field of one line would lose the line breaks of a bounce.
 * @param {Row} token @param {string | undefined} query
 */
export function searchBox(token, query) {
	const box = el("textarea", {
		name: "q", id: "search", rows: 1, wrap: "off", "aria-label": "Search", autocapitalize: "off", spellcheck: "false", enterkeyhint: "search",
		placeholder: token.for ? "Address, domain, reference or a pasted bounce" : "Address, domain, IP address, reference or a pasted bounce",
	});
	box.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && (event.preventDefault(), box.form?.requestSubmit()));
	box.value = query ?? place().pasted ?? "";
	return form(({ q }) => (SHORT_TEXT.test(q) ? go(address("search", { q })) : go(address("search"), { pasted: q })), { class: "search", role: "search" },
		icon("search"), box, el("button", { class: "primary" }, "Look up"));
}

/** @param {[string, Child | Child[]][]} facts */
const factList = (facts) =>
	el("dl", {}, facts.flatMap(([name, value]) => (value ? [el("div", {}, el("dt", {}, name), el("dd", {}, value))] : [])));

/** @param {Row} row A list's finding, or a record. @returns {Child[] | null} */
function origin({ listing, loads }) {
	if (listing) return [listing.reason, el("small", {}, `by ${listing.author}, `, moment(listing.time))];
	if (!loads?.length) return null;
	return loads.map((/** @type {Row} */ load, /** @type {number} */ index) =>
		el("div", {}, `${index ? "or" : "Loaded"} from ${load.source || "a file"}`, el("small", {}, `by ${load.author}, `, moment(load.time))));
}

/** @param {Row} record @param {Row} token */
function recordCard(record, token) {
	const from = record.header_address ?? record.from ?? record.sender;
	return card("What happened to this mail", factList([
		["Result", resultBadge(record)],
		["When", moment(record.time)],
		["From", senderLink(token, record, from)],
		["Envelope sender", from !== record.sender && senderLink(token, record, record.sender)],
		["To", record.mailbox ? `${record.recipient}, which leads to ${record.mailbox}` : record.recipient],
		["Sending server", record.client && [token.for ? record.client : lookUp(record.client, record.recipient), el("small", {}, record.client_name)]],
		["Account", record.login],
		["Handled by", record.host],
		["List", record.list && listName(record, token)],
		["Matching entry", record.entry && [record.entry, el("small", {}, `among ${checked([record.matched])}`)]],
		["Why it was listed", origin(record)],
		["Cause", record.because_of && "Another recipient's settings were applied to the whole message."],
		["SPF result", record.spf],
		["Allowed sender", record.allow && `${record.allow.entry} ${record.allow.note}.`],
		["Queue ID", record.queue_id],
		["Release", record.action === "quarantine" && !record.shadow && "Only whoever runs the mail server can release held mail. The buttons are about later mail."],
		["Reference", lookUp(record.reference)],
	]));
}

/** @param {Row} answer */
function missingRecord(answer) {
	const text = answer.elsewhere ? `That mail was handled by ${answer.host ?? "another mail server"}, which does not answer.`
		: answer.expired ? "That mail is older than the records that are kept. Search for the sender instead."
			: "It may be mistyped, or its record was erased. Search for the sender instead.";
	return notice("warn", `No record of ${answer.reference} was found`, el("p", {}, text));
}

/** @param {Row} answer @param {import("./api.js").Fields} fields */
function subjectOf({ record, address: value, lists, list }, fields) {
	if (record) return "Sent again now, this mail would be";
	const role = fields.as ?? lists.find((/** @type {Row} */ row) => row.list === list)?.check[0];
	const [first, second] = role === "recipient" ? ["to", "from"] : ["from", "to"];
	return `Mail ${first} ${value}${fields.for ? ` ${second} ${fields.for}` : ""} is`;
}

/** @param {Row} token @param {Row} answer @param {import("./api.js").Fields} fields */
async function verdictNotice(token, answer, fields) {
	const { record } = answer;
	const verdict = answer.now ?? answer;
	const { fate, tone } = describeAction(verdict.action);
	const onlyRecorded = answer.shadow && tone !== "good";
	const idle = !answer.shadow && !verdict.list && answer.lists?.find((/** @type {Row} */ row) => row.state === "listed");
	const recipient = record ? record.mailbox ?? record.recipient : fields.for;
	const unsure = answer.list_differs && DELIVERING.includes(verdict.action);
	const title = unsure ? `${record.host} may still stop this mail` : answer.kind === "domain" && verdict.action === "accept" ? `No list stops the whole domain ${answer.address}`
		: `${subjectOf(answer, fields)} ${onlyRecorded ? "let through for now" : fate}`;

	return notice(onlyRecorded || unsure ? "warn" : tone, title,
		unsure && el("p", {}, `On this server it would be ${fate}, but the list ${record.list} is not the same on both.`),
		verdict.list && el("p", {}, "It matches ", el("b", {}, verdict.entry), " in the list ", listName(verdict, token), verdict.for && `, for ${verdict.for}`, "."),
		onlyRecorded && el("p", {}, `Outside shadow mode it would be ${fate}.`),
		!record && answer.allow && el("p", {}, `The allowed entry ${answer.allow.entry} ${answer.allow.note}.`),
		!record && tone === "good" && el("p", {}, "A single mail can still be stopped for one of its other addresses or for its sending server."),
		idle && el("p", {}, "The list ", listName(idle, token), idle.shadow ? " has it, but is paused." : " has it, but does not count for this mail."),
		token.write && (answer.remedy ? await remedies(token, answer.remedy, recipient, !unsure && DELIVERING.includes(verdict.action))
			: tone !== "good" && unlisting(answer)));
}

/** @param {Row} token @param {Row[]} rows */
const findings = (token, rows = []) => rows.length > 0 && card("What the lists say", table([
	{ title: "List", cell: (row) => [listName(row, token), el("small", {}, `checks ${checked(row.check)}`)] },
	{ title: "Does", cell: (row) => (row.state === "listed" ? [...deedBadge(row), row.do && el("small", {}, row.do)]
		: badge(row.state === "excepted" ? "Exception" : row.state === "unknown" ? "Cannot be read" : "No longer listed")) },
	{ title: "Entry", style: "name", cell: (row) => row.entry ?? row.history[0]?.entry },
	{ title: "For", style: "name", cell: (row) => row.entry && (row.for ?? "Everyone") },
	{ title: "Why", cell: (row) => origin(row) ?? origin({ listing: row.history[0] }) },
], rows));

/** @param {Row} token @param {Row} answer @param {string | null | undefined} role */
async function recentMail(token, { kind, address: value }, role) {
	const sides = role === "login" ? [["login", "from this account"]]
		: kind === "client" || role === "client" ? [["client", "from this server"]]
			: [["sender", "from this sender"], ["recipient", "to this address"]];
	const pages = await Promise.all(sides.map(([side]) => get("v1/audit", { [side]: value, limit: String(RECENT_ROWS), fleet: "1" })));
	return [missingHosts(pages[0]), ...sides.map(([side, title], index) => pages[index].items.length > 0 &&
		card(`Stopped mail ${title}`, table(verdictColumns(token, pages[index]), pages[index].items),
			pages[index].next && el("div", { class: "more" }, el("a", { class: "button", href: address("verdicts", { [side]: value }) }, "Show all"))))];
}

/** @param {Row} token @param {Row} answer @param {import("./api.js").Fields} fields @returns {Promise<Child[]>} */
async function explanation(token, answer, fields) {
	const { record } = answer;
	if (record === null) return [missingRecord(answer)];
	return [
		!record && !token.for?.includes("@") && form((values) => go(address("search", { ...fields, q: answer.address, ...values })), { class: "filters" },
			field(`For mail ${fields.as === "recipient" ? "from" : "to"}`, input("for", fields.for, { placeholder: token.for ?? "Anyone" })), el("button", {}, "Check")),
		(answer.now || !record) && await verdictNotice(token, answer, fields),
		answer.error && notice("warn", "A part of the answer is missing", el("p", {}, sentence(answer.error))),
		record && recordCard(record, token),
		findings(token, answer.lists),
		!record && later(() => recentMail(token, answer, fields.as)),
	];
}

/** @param {Row} token @param {string} query @param {import("./api.js").Fields} fields */
async function explain(token, query, fields) {
	try {
		const first = await post("v1/why", { query, for: fields.for, as: fields.as });
		const answers = [first, ...(first.others ?? [])];
		const parts = await Promise.all(answers.map((answer) => explanation(token, answer, fields)));
		return parts.flatMap((part, index) => [parts.length > 1 && el("h2", {}, `Mail ${index + 1} of ${parts.length}`), ...part]);
	} catch (error) {
		if (!(error instanceof ApiError && [400, 403, 404, 413].includes(error.status))) throw error;
		return [notice("warn", "That cannot be looked up", el("p", {}, error.message))];
	}
}

/** @type {import("./main.js").View} */
export function search({ token, fields }) {
	const query = fields.q ?? place().pasted;
	return [
		heading("Why was it stopped?", `Paste a bounce or its reference into the search box, or type ${subjects(token)}.`),
		query ? later(() => explain(token, query, fields)) : card("", empty("Nothing has been looked up yet.")),
	];
}
