// Each trigger, with what it has listed.
import { get } from "./api.js";
import { badge, card, el, empty, heading, later } from "./dom.js";
import { stoppedTrigger } from "./health.js";
import { address } from "./place.js";
import { table } from "./table.js";
import { count, counted, listName, lookUp, moment } from "./words.js";

/** @typedef {import("./api.js").Row} Row */

/** @type {Record<string, string>} */
const KEYS = { client: "a sending server", sender: "a sender", login: "an account" };
/** @type {Record<string, string>} */
const UNITS = { s: "second", m: "minute", h: "hour", d: "day", w: "week" };

/** @param {string} text Such as 7d. */
const span = (text) => text.replace(/(\d+)([smhdw])/g, (_, number, unit) => counted(Number(number), UNITS[unit]));

/** @param {Row} token @param {Row} trigger */
function triggerCard(token, trigger) {
	const [events, period] = trigger.count.split("/");
	const cause = trigger.on === "sent" ? [`has sent to ${counted(Number(events), "recipient")}`]
		: [`has sent ${counted(Number(events), "message")} that matched `, listName({ list: trigger.on.replace("list:", "") }, token)];
	return card(trigger.trigger, el("div", { class: "stack" },
		stoppedTrigger(trigger),
		el("p", {}, `When ${KEYS[trigger.key]} `, cause, ` within ${span(period)}, it goes on the list `, listName({ list: trigger.add }, token),
			` for ${span(trigger.expires)}.`, trigger.shadow && " That list is paused, so the mail is still delivered."),
		el("p", { class: "muted" },
			`Since the filter started: ${counted(trigger.events, "event")}, ${count(trigger.listed)} listed and ${count(trigger.spared)} spared. `,
			el("a", { href: address("changes", { author: `trigger ${trigger.trigger}` }) }, "See or undo its changes")),
		trigger.recent.length ? table([
			{ title: "When", cell: (row) => moment(row.time) },
			{ title: "Listed", cell: (row) => lookUp(row.entry, null, trigger.key === "login" ? "login" : null) },
			{ title: "Reason", cell: (row) => row.reason },
			{ title: "State", cell: (row) => (row.in_force ? badge("In force", "bad") : badge("Ended")) },
			{ title: "Ends", cell: (row) => row.in_force && moment(row.expires) },
		], trigger.recent) : empty("It has listed nothing lately.")));
}

/** @type {import("./main.js").View} */
export const triggers = ({ token }) => [
	heading("Triggers", "They list whoever causes too many events."),
	later(async () => {
		const { items } = await get("v1/triggers");
		return items.length ? items.map((/** @type {Row} */ trigger) => triggerCard(token, trigger)) : [card("", empty("No trigger is set up."))];
	}),
];
