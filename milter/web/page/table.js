// Tables, which turn into cards at a phone's width.
import { get } from "./api.js";
import { button, el, empty, failure, loading } from "./dom.js";
import { place, remember, restoreScroll } from "./place.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {import("./dom.js").Child} Child */
/** @typedef {{title: string, cell: (row: Row) => Child | Child[], style?: string}} Column */
/** @typedef {(Column | false)[]} Columns */

const PAGE_ROWS = 50;
/** A search can give many empty pages, and the reader is asked before more than these are fetched. */
const PAGES_AT_ONCE = 20;
/** Only a cell with such a word may break it. */
const LONG_WORD = /\S{36}/;

/** @param {Columns} columns */
const shown = (columns) => columns.flatMap((column) => (column ? [column] : []));

/** @param {Column} column @param {Row} row */
function tableCell({ title, cell, style }, row) {
	const element = el("td", { class: style, "data-title": title }, cell(row));
	element.classList.toggle("long", [...element.childNodes].some((node) => LONG_WORD.test(node.textContent ?? "")));
	return element;
}

/** @param {Columns} columns @param {Row} row */
const tableRow = (columns, row) => el("tr", {}, shown(columns).map((column) => tableCell(column, row)));

/** @param {Columns} columns @param {Row[]} rows */
export const table = (columns, rows) =>
	el("div", { class: "table" }, el("table", {},
		el("thead", {}, el("tr", {}, shown(columns).map(({ title, style }) => el("th", { class: style, scope: "col" }, title)))),
		el("tbody", {}, rows.map((row) => tableRow(columns, row)))));

/**
 * The rows of a paged route, with a button for more. After Back or a reload it shows as many as it did.
 * @param {string} path @param {import("./api.js").Fields} fields
 * @param {Columns | ((page: Row) => Columns)} columns @param {string} none @param {(page: Row) => void} [onPage]
 */
export function pagedTable(path, fields, columns, none, onPage) {
	const body = el("div");
	const foot = el("div", { class: "more" });
	const rows = body.getElementsByTagName("tr");
	const rowCount = () => Math.max(rows.length - 1, 0);
	/** @type {string | null} */
	let cursor = null;

	/** @param {Row} page */
	function add(page) {
		const chosen = typeof columns === "function" ? columns(page) : columns;
		if (page.items.length && !rows.length) body.append(table(chosen, []));
		body.querySelector("tbody")?.append(...page.items.map((/** @type {Row} */ row) => tableRow(chosen, row)));
		cursor = page.next;
		onPage?.(page);
	}

	async function fetchMore() {
		const before = rowCount();
		const wanted = Math.max(before + 1, place().rows?.[path] ?? 0);
		for (let pages = 0; pages < PAGES_AT_ONCE && rowCount() < wanted && (!pages || cursor); pages++)
			add(await get(path, { ...fields, limit: String(Math.max(PAGE_ROWS, wanted - rowCount())), cursor }));
		if (before && body.isConnected) {
			remember({ rows: { ...place().rows, [path]: rowCount() } });
			rows[before + 1]?.querySelector("a")?.focus();
		}
		if (cursor) return [button(rowCount() > before ? "Show more" : "Nothing more so far. Keep looking", load)];
		return rows.length ? [] : [empty(none)];
	}

	async function load() {
		foot.replaceChildren(loading());
		foot.replaceChildren(...(await fetchMore().catch((error) => [failure(error, load)])));
		restoreScroll();
	}

	load();
	return el("div", {}, body, foot);
}
