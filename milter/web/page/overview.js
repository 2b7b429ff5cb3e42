// Whether mail is being judged, what is wrong, and what was stopped.
import { ApiError, get } from "./api.js";
import { chart } from "./chart.js";
import { address, card, el, empty, failure, heading, later, notice, refresh } from "./dom.js";
import { count, counted, listName, lookUp } from "./words.js";

/** @typedef {import("./api.js").Row} Row */

const PERIODS = new Map([[1, "24 hours"], [7, "7 days"], [30, "30 days"]]);
const RANKED = 6;

/** @param {Row} status @param {Row[]} lists @returns {[import("./dom.js").Tone, string, string][]} */
function problems(status, lists) {
	/** @type {ReturnType<typeof problems>} */
	const found = [];
	if (status.shadow) found.push(["warn", "Nothing is being stopped", "The filter is in shadow mode: it only records what it would do."]);
	for (const list of lists) {
		if (list.error) found.push(["bad", `The list ${list.list} cannot be read`, list.error]);
		if (list.update_error) found.push(["warn", `The list ${list.list} could not be updated`, `Its last good version stays in force. ${list.update_error}`]);
		if (list.shadow && !status.shadow) found.push(["warn", `The list ${list.list} is paused`, "Mail that it matches is recorded, but let through."]);
	}
	if (status.fleet?.connected === false) found.push(["warn", "The other mail servers cannot be reached", `${counted(status.fleet.outbox, "change")} will be shared when they can.`]);
	if (status.read_only) found.push(["warn", "Nothing can be changed or recorded", "The disk that holds the lists is read-only."]);
	if (status.clock_jumped || status.clock_differs) found.push(["warn", "The server's clock may be wrong", "Ask an administrator to run bloomgate doctor."]);
	if (status.failed_lookups) found.push(["warn", `${counted(status.failed_lookups, "lookup")} failed since the start`, "The server's log has the cause."]);
	if (status.audit_dropped) found.push(["warn", `${counted(status.audit_dropped, "record")} of stopped mail could not be kept`, "The disk may be full."]);
	return found;
}

async function health() {
	const [healthy, status, lists] = await Promise.all([
		get("healthz").catch((error) => (error instanceof ApiError && error.status === 503 ? null : Promise.reject(error))),
		get("v1/status"),
		get("v1/lists"),
	]);
	const entries = lists.items.reduce((/** @type {number} */ sum, /** @type {Row} */ list) => sum + (list.entries ?? 0), 0);
	return [
		healthy
			? notice("good", "Mail is being checked", el("p", {},
				`${counted(lists.items.length, "list")} with ${counted(entries, "entry", "entries")}.`,
				status.messages > 0 && ` ${counted(status.messages, "message")} seen since the filter started.`))
			: notice("bad", "Mail cannot be checked", el("p", {}, "Ask an administrator to run bloomgate doctor on the mail server.")),
		...problems(status, lists.items).map(([tone, title, text]) => notice(tone, title, el("p", {}, text))),
	];
}

/** Adds up the pages of a report. */
class Totals {
	constructor() {
		this.verdicts = this.refused = this.wouldRefuse = this.pages = 0;
		/** @type {Record<string, Map<string, number>>} */
		this.by = { hour: new Map(), list: new Map(), sender: new Map(), domain: new Map() };
	}

	/** @param {Row} page */
	add(page) {
		this.pages++;
		this.verdicts += page.verdicts;
		this.refused += page.refused;
		this.wouldRefuse += page.would_refuse;
		for (const [key, counts] of Object.entries(this.by))
			for (const row of page[`${key}s`]) counts.set(row[key], (counts.get(row[key]) ?? 0) + row.count);
	}
}

/** @param {string} title @param {Map<string, number>} counts @param {(name: string) => Node} link @param {boolean} exact */
function ranking(title, counts, link, exact) {
	const rows = [...counts].sort((a, b) => b[1] - a[1]).slice(0, RANKED);
	return card(title, rows.length
		? el("ol", { class: "ranking" }, rows.map(([name, number]) =>
			el("li", {}, link(name), el("span", {}, count(number), !exact && "+"), el("progress", { max: rows[0][1], value: number, "aria-hidden": "true" }))))
		: empty("None in this period."));
}

/** @param {string} title @param {number} number @param {string} text */
const figure = (title, number, text) =>
	el("div", { class: "card figure" }, el("span", {}, title), el("strong", {}, count(number)), el("span", { class: "muted" }, text));

/** @param {Totals} totals @param {number} days @param {Row} token */
const summary = (totals, days, token) => [
	el("div", { class: "columns figures" },
		figure("Refused", totals.refused, "never reached a mailbox"),
		figure("Held or marked", totals.verdicts - totals.refused - totals.wouldRefuse, "matched a softer list"),
		figure("Let through", totals.wouldRefuse, "because a list is paused")),
	card("Stopped mail over time", totals.verdicts ? chart(totals.by.hour, days) : empty("No mail was stopped in this period.")),
	el("div", { class: "columns" },
		ranking("Busiest lists", totals.by.list, (list) => listName({ list }, token), true),
		ranking("Top senders", totals.by.sender, (sender) => lookUp(sender), totals.pages === 1),
		ranking("Top domains", totals.by.domain, (domain) => lookUp(domain), totals.pages === 1)),
];

/**
 * A long trail comes in pages, the newest first, and is drawn as it comes.
 * @param {number} days @param {Row} token
 */
async function report(days, token) {
	const place = el("div", { class: "stack" });
	const totals = new Totals();

	/** @param {string | null} cursor */
	async function addPage(cursor) {
		const page = await get("v1/report", { since: `${days}d`, top: "50", cursor });
		if (cursor && !place.isConnected) return;
		totals.add(page);
		place.replaceChildren(...summary(totals, days, token));
		if (!page.next) return;
		place.prepend(el("p", { class: "muted loading" }, "Still counting older mail…"));
		addPage(page.next).catch((error) => place.firstChild?.replaceWith(failure(error, refresh)));
	}

	await addPage(null);
	return [place];
}

/** @type {import("./main.js").View} */
export function overview({ token, fields }) {
	const days = PERIODS.has(Number(fields.days)) ? Number(fields.days) : 7;
	const periods = [...PERIODS].map(([length, label]) =>
		el("a", { href: address("overview", { days: String(length) }), "aria-current": length === days && "true" }, label));
	return [
		heading("Overview", "How the filter is doing, and what it has stopped.", el("nav", { class: "segments", "aria-label": "Period" }, periods)),
		later(health),
		later(() => report(days, token)),
	];
}
