// A bar chart of verdicts over time.
import { el, svg } from "./dom.js";
import { count, counted } from "./words.js";

const HOUR = 3600 * 1000;
const HEIGHT = 100;

/**
 * The start of the bar that holds a time, by the reader's clock.
 * @param {number} time @param {number} hours
 */
function barStart(time, hours) {
	const date = new Date(time);
	return date.setHours(date.getHours() - (date.getHours() % hours), 0, 0, 0);
}

/**
 * The least round number that is even and no lower.
 * @param {number} most
 */
function roundUp(most) {
	const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
	return unit * ([2, 4, 6, 8].find((step) => step * unit >= most) ?? 10);
}

/** @param {Map<string, number>} hours Counts by the hour's start. @param {number} days */
export function chart(hours, days) {
	const width = days <= 1 ? 1 : days <= 7 ? 3 : 24;
	/** @type {Map<number, number>} */
	const bars = new Map();
	for (let age = days * 24; age >= 0; age--) bars.set(barStart(Date.now() - age * HOUR, width), 0);
	for (const [hour, number] of hours) {
		const start = barStart(Date.parse(hour), width);
		if (bars.has(start)) bars.set(start, (bars.get(start) ?? 0) + number);
	}

	const starts = [...bars.keys()];
	const most = Math.max(...bars.values());
	const top = roundUp(most);
	/** @type {Intl.DateTimeFormatOptions} */
	const day = { month: "short", day: "numeric" };
	/** @type {Intl.DateTimeFormatOptions} */
	const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
	/** @param {number} time @param {Intl.DateTimeFormatOptions} options */
	const label = (time, options) => new Date(time).toLocaleString(undefined, options);
	const period = width === 1 ? "hour" : width === 24 ? "day" : `${width} hours`;

	return el("figure", { class: "chart" },
		el("div", { class: "scale" }, [top, top / 2, 0].map((number) => el("span", {}, count(number)))),
		svg("svg", { viewBox: `0 0 ${bars.size} ${HEIGHT}`, preserveAspectRatio: "none", role: "img",
			"aria-label": `Mail stopped for each ${period}; the most was ${count(most)}` },
		[0, HEIGHT / 2, HEIGHT].map((y) => svg("line", { x1: 0, x2: bars.size, y1: y, y2: y })),
		[...bars].map(([start, number], x) =>
			svg("rect", { x: x + 0.12, width: 0.76, y: HEIGHT * (1 - number / top), height: (HEIGHT * number) / top },
				svg("title", {}, `${label(start, width === 24 ? day : { ...day, ...clock })}: ${counted(number, "mail")}`)))),
		el("div", { class: "times" }, [0, 0.25, 0.5, 0.75, 1].map((part) =>
			el("span", {}, label(starts[Math.round(part * (starts.length - 1))], days <= 1 ? clock : day)))));
}
