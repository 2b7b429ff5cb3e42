// The mail that a list acted on, on every host.
import { get } from "./api.js";
import { card, el, field, filters, heading, input, select } from "./dom.js";
import { missingHosts } from "./health.js";
import { address } from "./place.js";
import { pagedTable } from "./table.js";
import { counted, describeAction, listName, lookUp, moment, resultBadge } from "./words.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {import("./api.js").Fields} Fields */

const PERIODS = [["", "Any time"], ["1h", "Last hour"], ["1d", "Last 24 hours"], ["7d", "Last 7 days"], ["30d", "Last 30 days"], ["dates", "Between dates"]];
const STOPPING = ["reject", "discard", "tempfail", "quarantine"];
const RESULTS = [
	["", "Any result"],
	["stopped", "Not delivered"],
	...[...STOPPING, "tag", "log"].map((action) => [action, describeAction(action).past]),
	["paused", "Delivered while paused"],
];

/**
 * A link to what the sender gets from this very recipient.
 * @param {Row} token @param {Row} record @param {string} sender
 */
export const senderLink = (token, record, sender) =>
	lookUp(sender, token.for ? record.mailbox ?? record.recipient : record.recipient, sender === record.sender || record.matched !== "from" ? null : "from");

/** @param {Row} token @param {Row} page @returns {import("./table.js").Columns} */
export const verdictColumns = (token, page) => [
	{ title: "When", cell: (row) => [moment(row.time), page.hosts > 1 && el("small", {}, `on ${row.host}`)] },
	{ title: "From", cell: (row) => [senderLink(token, row, row.header_address ?? row.sender), el("small", {}, [row.client, row.login].filter(Boolean).join(", as "))] },
	{ title: "To", style: "name", cell: (row) => row.recipient },
	{ title: "Result", cell: resultBadge },
	{ title: "List", cell: (row) => row.list && listName(row, token) },
	{ title: "", style: "controls", cell: (row) => el("a", { class: "button", href: address("search", { q: row.reference }) }, "Why?") },
];

/**
 * That time of that day by the reader's clock, as the API takes it.
 * @param {string | null | undefined} day @param {string} time
 */
function localTime(day, time) {
	const date = new Date(`${day}T${time}`);
	return Number.isNaN(date.getTime()) ? day : date.toISOString().replace(".000", "");
}

/** @param {Fields} fields @returns {Fields} */
function auditQuery({ sender, recipient, client, login, list, result, since, first, last }) {
	const period = since === "dates" ? { since: localTime(first, "00:00:00"), until: localTime(last, "23:59:59") } : { since };
	const outcome = result === "paused" ? { shadow: "1" } : result ? { action: result === "stopped" ? STOPPING.join() : result, shadow: "0" } : {};
	return { sender, recipient, client, login, list, ...period, ...outcome, partial: "1", fleet: "1" };
}

/** @param {Fields} fields */
function periodFields({ since, first, last }) {
	const period = select("since", since, PERIODS);
	const days = [field("First day", input("first", first, { type: "date" })), field("Last day", input("last", last, { type: "date" }))];
	const showDays = () => days.forEach((day) => (day.hidden = period.value !== "dates"));
	period.addEventListener("change", showDays);
	showDays();
	return [field("When", period), ...days];
}

/** @param {Fields} query */
function total(query) {
	const line = el("p", { class: "total muted loading" }, "Counting…");
	get("v1/audit/count", query)
		.then(({ count, exact }) => (count ? `${exact ? "" : "At least "}${counted(count, "mail")}` : ""), () => "")
		.then((text) => line.replaceWith(el("p", { class: "total muted" }, text)));
	return line;
}

/** @type {import("./main.js").View} */
export function verdicts({ token, fields }) {
	const query = auditQuery(fields);
	const missing = el("div", { class: "stack" });
	const none = [fields.sender, fields.recipient].some((text) => text?.includes("@"))
		? "No mail matches these filters. A whole address must be exact; try a part of it."
		: Object.values(fields).some(Boolean) ? "No mail matches these filters." : "No mail has been stopped.";
	return [
		heading("Stopped mail", `Mail${token.for ? ` to ${token.for}` : ""} that was refused, held or marked, newest first.`),
		missing,
		card("",
			filters("verdicts",
				field("From", input("sender", fields.sender, { placeholder: "Any part of it" })),
				!token.for?.includes("@") && field("To", input("recipient", fields.recipient, { placeholder: "Any part of it" })),
				field("Result", select("result", fields.result, RESULTS)),
				...periodFields(fields),
				!token.for && field("Sending server", input("client", fields.client, { placeholder: "IP or name" })),
				!token.for && field("Account", input("login", fields.login, { placeholder: "Any login" })),
				!token.for && field("List", input("list", fields.list, { placeholder: "Any list" }))),
			total(query),
			pagedTable("v1/audit", query, (page) => verdictColumns(token, page), none, (page) => {
				const warning = missingHosts(page);
				if (warning) missing.replaceChildren(warning);
			})),
	];
}
