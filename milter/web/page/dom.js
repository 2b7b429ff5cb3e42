// Builds elements. Text only ever becomes text nodes, so nothing from mail or a list is read as markup.
import { address, go, restoreScroll } from "./place.js";

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** Controls and changes of direction, with which one address could pass for another. */
const INVISIBLE = /[\p{Cc}\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;

/** @param {string} text */
const visible = (text) => text.replace(INVISIBLE, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * @template {Element} T
 * @param {T} element @param {Attributes} attributes @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function") element.addEventListener(name.slice(2), value);
		else if (value || value === 0) element.setAttribute(name, value === true ? "" : String(value));
	}
	for (const child of children.flat()) {
		if (child instanceof Node) element.append(child);
		else if (child || child === 0) element.append(visible(String(child)));
	}
	return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Attributes} attributes @param {(Child | Child[])[]} children
 */
export const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} attributes @param {(Child | Child[])[]} children */
export const svg = (tag, attributes, ...children) =>
	fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const ICONS = {
	overview: "M4 20V11M10 20V4M16 20v-6M21 20H3",
	search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5 21 21",
	lists: "M9 6h12M9 12h12M9 18h12M4 6h.1M4 12h.1M4 18h.1",
	mail: "M3 6h18v13H3zM3 7l9 7 9-7",
	changes: "M8 4 4 8l4 4M4 8h10a6 6 0 0 1 0 12H8",
	triggers: "M13 3 5 13.5h6L10 21l9-11h-6z",
	good: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0M8 12.5l3 3 5-6",
	bad: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0M6 6l12 12",
	warn: "M12 4 2.5 20h19zM12 10v5M12 17.5v.1",
};

/** @typedef {keyof typeof ICONS} Icon */
/** @typedef {"good" | "bad" | "warn"} Tone */

/** @param {Icon} name */
export const icon = (name) =>
	svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

/** @param {string} label @param {() => unknown} act @param {string} style */
export const button = (label, act, style = "") => el("button", { type: "button", class: style, onclick: act }, label);

/** @param {string} text @param {Tone | "plain"} tone */
export const badge = (text, tone = "plain") => el("span", { class: `badge ${tone}` }, text);

/** @param {string} title @param {string} lead @param {Child[]} controls */
export const heading = (title, lead, ...controls) =>
	el("div", { class: "heading" },
		el("div", {}, el("h1", { tabindex: -1 }, title), el("p", { class: "muted" }, lead)),
		el("div", { class: "buttons" }, controls));

/** @param {string} title @param {(Child | Child[])[]} content */
export const card = (title, ...content) => el("section", { class: "card" }, title && el("h2", {}, title), ...content);

/** @param {Tone} tone @param {string} title @param {(Child | Child[])[]} content */
export const notice = (tone, title, ...content) =>
	el("div", { class: `notice ${tone}` }, icon(tone), el("div", {}, el("strong", {}, title), ...content));

/** @param {string} label @param {string} current @param {string[][]} links Addresses and labels. */
export const segments = (label, current, links) =>
	el("nav", { class: "segments", "aria-label": label },
		links.map(([href, text]) => el("a", { href, "aria-current": href === current && "true" }, text)));

/** @param {string} text */
export const empty = (text) => el("p", { class: "empty" }, text);

export const loading = () => el("p", { class: "empty loading", "aria-busy": "true" }, "Loading…");

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {unknown} error @param {() => unknown} retry */
export const failure = (error, retry) =>
	el("div", { role: "alert" },
		notice("bad", "That did not work", el("p", {}, messageOf(error)), button("Try again", retry)));

/**
 * A place that shows that it is loading, and then the content or the failure.
 * @param {() => Promise<Child[]>} make
 */
export function later(make) {
	const place = el("div", { class: "stack" });
	const load = () => {
		place.replaceChildren(loading());
		make().then(
			(content) => place.replaceChildren(...el("div", {}, content).childNodes),
			(error) => place.replaceChildren(failure(error, load))).then(restoreScroll);
	};
	load();
	return place;
}

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => el("label", { class: "field" }, el("span", {}, label), control);

/** @param {string} name @param {string} label @param {Attributes} more */
export const checkbox = (name, label, more = {}) =>
	el("label", { class: "tick" }, el("input", { type: "checkbox", name, ...more }), label);

/** @param {string} name @param {string | null | undefined} value @param {Attributes} more */
export const input = (name, value, more = {}) =>
	el("input", { name, value, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...more });

/** @param {string} name @param {string | null | undefined} chosen @param {string[][]} options Values and labels. */
export function select(name, chosen, options) {
	const all = !chosen || options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];
	return el("select", { name }, all.map(([value, label]) => {
		const option = el("option", { selected: value === chosen }, label);
		option.value = value;
		return option;
	}));
}

/** @param {(values: Record<string, string>) => unknown} submit @param {Attributes} attributes @param {Child[]} content */
export function form(submit, attributes, ...content) {
	const element = el("form", attributes, content);
	element.addEventListener("submit", (event) => {
		event.preventDefault();
		submit(Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, String(value).trim()])));
	});
	return element;
}

/**
 * Fields whose values go into the view's address.
 * @param {string} path @param {Child[]} fields
 */
export const filters = (path, ...fields) =>
	form((values) => go(address(path, values)), { class: "filters" }, ...fields, el("button", {}, "Filter"));

export const clearToast = () => document.querySelector("#toasts")?.replaceChildren();

/**
 * One with warnings stays until it is closed.
 * @param {string} text @param {string[]} warnings @param {Child} control
 */
export function toast(text, warnings = [], control = null) {
	const note = el("div", { class: "toast" },
		el("div", {}, [text, ...warnings].map((line) => el("p", {}, line))),
		el("div", { class: "buttons" }, control, warnings.length > 0 && button("Close", clearToast)));
	document.querySelector("#toasts")?.replaceChildren(note);
	if (!warnings.length) setTimeout(() => note.remove(), 10000);
}
