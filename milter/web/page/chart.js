// A bar chart of stopped and delivered mail over time.
import { el, svg } from "./dom.js";
import { count } from "./words.js";

const HOUR = 3600 * 1000;
const HEIGHT = 100;

/**
 * The start of the bar that holds an hour. The server's hours are UTC's, so in some zones a bar starts at half past.
 * @param {number} hour @param {number} width
 */
function barStart(hour, width) {
	const date = new Date(hour);
	return width === 1 ? hour : date.setHours(date.getHours() - (date.getHours() % width));
}

/**
 * The least round number that is even and no lower.
 * @param {number} most
 */
function roundUp(most) {
	const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
	return unit * ([2, 4, 6, 8].find((step) => step * unit >= most) ?? 10);
}

/** @param {Map<string, number>} stopped Counts by the hour's start. @param {Map<string, number>} delivered @param {number} days */
export function chart(stopped, delivered, days) {
	const width = days <= 1 ? 1 : days <= 7 ? 3 : 24;
	const thisHour = Date.now() - (Date.now() % HOUR);
	const idle = Array.from({ length: days * 24 + 1 }, (_, age) => thisHour - age * HOUR);
	const starts = [...new Set([...idle, ...[...stopped.keys(), ...delivered.keys()].map(Date.parse)].map((hour) => barStart(hour, width)))].sort((a, b) => a - b);
	const bars = new Map(starts.map((start) => [start, [0, 0]]));
	for (const [part, hours] of [stopped, delivered].entries())
		for (const [hour, number] of hours) (bars.get(barStart(Date.parse(hour), width)) ?? [])[part] += number;

	const most = Math.max(...[...bars.values()].map(([low, high]) => low + high));
	const top = roundUp(most);
	/** @type {Intl.DateTimeFormatOptions} */
	const day = { month: "short", day: "numeric" };
	/** @type {Intl.DateTimeFormatOptions} */
	const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
	/** @param {number} time @param {Intl.DateTimeFormatOptions} options */
	const label = (time, options) => new Date(time).toLocaleString(undefined, options);
	const period = width === 1 ? "hour" : width === 24 ? "day" : `${width} hours`;
	/** @param {number} x @param {number} base @param {number} number @param {string} style */
	const block = (x, base, number, style) =>
		svg("rect", { class: style, x: x + 0.12, width: 0.76, y: HEIGHT * (1 - (base + number) / top), height: (HEIGHT * number) / top });

	return el("figure", { class: "chart" },
		el("figcaption", {}, el("span", {}, "Stopped"), el("span", { class: "delivered" }, "Delivered")),
		el("div", { class: "scale" }, [top, top / 2, 0].map((number) => el("span", {}, count(number)))),
		svg("svg", { viewBox: `0 0 ${bars.size} ${HEIGHT}`, preserveAspectRatio: "none", role: "img",
			"aria-label": `Mail stopped and delivered for each ${period}; the most was ${count(most)}` },
		[0, HEIGHT / 2, HEIGHT].map((y) => svg("line", { x1: 0, x2: bars.size, y1: y, y2: y })),
		[...bars].map(([start, [low, high]], x) => svg("g", {},
			svg("title", {}, `${label(start, width === 24 ? day : { ...day, ...clock })}: ${count(low)} stopped, ${count(high)} delivered`),
			block(x, 0, low, ""), block(x, low, high, "delivered")))),
		el("div", { class: "times" }, [0, 0.25, 0.5, 0.75, 1].map((part) =>
			el("span", {}, label(starts[Math.round(part * (starts.length - 1))], days <= 1 ? clock : day)))));
}
