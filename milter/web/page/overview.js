// What the lists stopped, and what they matched but delivered.
import { get } from "./api.js";
import { chart } from "./chart.js";
import { card, el, empty, failure, heading, later, segments } from "./dom.js";
import { fleet, health, missingHosts } from "./health.js";
import { address, refresh } from "./place.js";
import { count, listName, lookUp } from "./words.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {Map<string, number>} Counts */

const PERIODS = new Map([[1, "24 hours"], [7, "7 days"], [30, "30 days"]]);
const RANKED = 6;
/** The rankings of a report, and what names each one's rows. */
const RANKINGS = { hours: "hour", stopped_hours: "hour", lists: "list", stopped_lists: "list", stopped_senders: "sender", stopped_domains: "domain", logins: "login" };

/** Adds up the pages of a report. */
class Totals {
	constructor() {
		this.verdicts = this.stopped = this.refused = this.pages = 0;
		/** @type {Record<string, Counts>} */
		this.by = Object.fromEntries(Object.keys(RANKINGS).map((name) => [name, new Map()]));
		/** @type {HTMLElement | null} */
		this.missing = null;
	}

	/** @param {Row} page */
	add(page) {
		this.pages++;
		this.verdicts += page.verdicts;
		this.stopped += page.stopped;
		this.refused += page.refused;
		this.missing = missingHosts(page) ?? this.missing;
		for (const [name, key] of Object.entries(RANKINGS))
			for (const row of page[name]) this.by[name].set(row[key], (this.by[name].get(row[key]) ?? 0) + row.count);
	}
}

/** @param {Counts} all @param {Counts} stopped @returns {Counts} */
const delivered = (all, stopped) => new Map([...all].map(([name, number]) => [name, number - (stopped.get(name) ?? 0)]));

/** @param {string} title @param {Counts} counts @param {(name: string) => Node} link @param {boolean} exact @param {string} style */
function ranking(title, counts, link, exact, style = "") {
	const rows = [...counts].filter((row) => row[1]).sort((a, b) => b[1] - a[1]).slice(0, RANKED);
	return rows.length > 0 && card(title, el("ol", { class: `ranking ${style}` }, rows.map(([name, number]) =>
		el("li", {}, link(name), el("span", {}, count(number), !exact && "+"), el("progress", { max: rows[0][1], value: number, "aria-hidden": "true" })))));
}

/** @param {string} title @param {number} number @param {string} text */
const figure = (title, number, text) =>
	el("div", { class: "card figure" }, el("span", {}, title), el("strong", {}, count(number)), el("span", { class: "muted" }, text));

/** @param {Totals} totals @param {number} days @param {Row} token */
function summary({ verdicts, stopped, refused, pages, by, missing }, days, token) {
	/** @param {string} list */
	const listLink = (list) => listName({ list }, token);
	return el("div", { class: "stack" },
		missing,
		el("div", { class: "columns figures" },
			figure("Refused", refused, "or delayed, or discarded"),
			figure("Held", stopped - refused, "for review"),
			figure("Delivered", verdicts - stopped, "marked, noted or paused")),
		card("Mail that matched a list", verdicts ? chart(by.stopped_hours, delivered(by.hours, by.stopped_hours), days) : empty("No mail was stopped in this period.")),
		el("div", { class: "columns" },
			ranking("Lists that stopped the most", by.stopped_lists, listLink, true),
			ranking("Most stopped senders", by.stopped_senders, (sender) => lookUp(sender), pages === 1),
			ranking("Most stopped domains", by.stopped_domains, (domain) => lookUp(domain), pages === 1),
			ranking("Matched, but delivered", delivered(by.lists, by.stopped_lists), listLink, true, "delivered"),
			ranking("Accounts whose mail matched", by.logins, (login) => lookUp(login, null, "login"), pages === 1)));
}

/**
 * A long trail comes in pages, the newest first, and is drawn as it comes.
 * @param {number} days @param {Row} token
 */
async function report(days, token) {
	const area = el("div", { class: "stack" });
	const totals = new Totals();

	/** @param {string | null} cursor */
	async function addPage(cursor) {
		const page = await get("v1/report", { since: `${days}d`, top: "50", fleet: "1", cursor });
		if (cursor && !area.isConnected) return;
		totals.add(page);
		area.replaceChildren(summary(totals, days, token));
		if (!page.next) return;
		area.prepend(el("p", { class: "muted loading" }, "Still counting older mail…"));
		addPage(page.next).catch((error) => area.firstChild?.replaceWith(failure(error, refresh)));
	}

	await addPage(null);
	return [area];
}

/** @type {import("./main.js").View} */
export function overview({ token, fields }) {
	const days = PERIODS.has(Number(fields.days)) ? Number(fields.days) : 7;
	/** @param {number} length */
	const period = (length) => address("overview", { days: String(length) });
	return [
		heading("Overview", "How the filter is doing, and what it has stopped.",
			segments("Period", period(days), [...PERIODS].map(([length, label]) => [period(length), label]))),
		later(health),
		later(() => report(days, token)),
		later(fleet),
	];
}
