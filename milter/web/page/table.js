// Tables, which turn into cards at a phone's width.
import { get } from "./api.js";
import { button, el, empty, failure, loading } from "./dom.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {import("./dom.js").Child} Child */
/** @typedef {{title: string, cell: (row: Row) => Child | Child[], style?: string}} Column */
/** @typedef {(Column | false)[]} Columns */

const PAGE_ROWS = 50;
/** A search can give many empty pages, and the reader is asked before more than these are fetched. */
const PAGES_AT_ONCE = 20;

/** @param {Columns} columns */
const shown = (columns) => columns.flatMap((column) => (column ? [column] : []));

/** @param {Columns} columns @param {Row} row */
const tableRow = (columns, row) =>
	el("tr", {}, shown(columns).map(({ title, cell, style }) => el("td", { class: style, "data-title": title }, cell(row))));

/** @param {Columns} columns @param {Row[]} rows */
export const table = (columns, rows) =>
	el("table", {},
		el("thead", {}, el("tr", {}, shown(columns).map(({ title, style }) => el("th", { class: style, scope: "col" }, title)))),
		el("tbody", {}, rows.map((row) => tableRow(columns, row))));

/**
 * The rows of a paged route, with a button for more.
 * @param {string} path @param {import("./api.js").Fields} fields @param {Columns} columns @param {string} none
 */
export function pagedTable(path, fields, columns, none) {
	const element = table(columns, []);
	const { rows } = element.tBodies[0];
	const foot = el("div", { class: "more" });
	/** @type {string | null} */
	let cursor = null;

	async function fetchMore() {
		const before = rows.length;
		for (let pages = 0; pages < PAGES_AT_ONCE && rows.length === before && (!pages || cursor); pages++) {
			const page = await get(path, { ...fields, limit: String(PAGE_ROWS), cursor });
			element.tBodies[0].append(...page.items.map((/** @type {Row} */ row) => tableRow(columns, row)));
			cursor = page.next;
		}
		if (before) rows[before]?.querySelector("a")?.focus();
		if (cursor) return [button(rows.length > before ? "Show more" : "Nothing more so far. Keep looking", load)];
		return rows.length ? [] : [empty(none)];
	}

	async function load() {
		foot.replaceChildren(loading());
		foot.replaceChildren(...(await fetchMore().catch((error) => [failure(error, load)])));
		element.hidden = !rows.length;
	}

	element.hidden = true;
	load();
	return el("div", {}, element, foot);
}
