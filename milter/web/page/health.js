// Whether mail is being judged, what is wrong, and the state of the fleet.
import { ApiError, TERMINAL_ADVICE, get, sentence } from "./api.js";
import { badge, card, el, notice } from "./dom.js";
import { table } from "./table.js";
import { counted, moment } from "./words.js";

/** @typedef {import("./api.js").Row} Row */

/** @param {string} title @param {import("./dom.js").Child[]} text */
const warning = (title, ...text) => notice("warn", title, el("p", {}, text));

/** @param {Row} reply Of a question to the whole fleet. */
export function missingHosts({ missing_hosts: hosts = [], fleet_error: error }) {
	if (!hosts.length && !error) return null;
	return warning(hosts.length ? `No answer from ${hosts.join(", ")}` : "The other mail servers cannot be reached",
		"Mail that was handled there is missing here. ", error && sentence(error));
}

/** @param {Row} trigger */
export const stoppedTrigger = (trigger) => trigger.stopped_until &&
	warning(`The trigger ${trigger.trigger} has reached its limit`, "It lists nobody until ", moment(trigger.stopped_until), ".");

/** @param {string} message One that was written for a terminal, and may be all about its options. */
const cause = (message) => (TERMINAL_ADVICE.test(sentence(message)) ? "Tell whoever runs the mail server." : sentence(message));

/** @param {Row} list */
export const listProblems = (list) => [
	list.error && notice("bad", `The list ${list.list} cannot be read`, el("p", {}, cause(list.error))),
	list.update_error && warning(`The list ${list.list} could not be updated`, `Its last good version stays in force. ${cause(list.update_error)}`),
	list.shadow && warning(`The list ${list.list} is paused`, "Mail that it matches is recorded, but delivered."),
];

/** @param {Row} status */
const hostProblems = (status) => [
	status.shadow && warning("Nothing is being stopped", "The filter is in shadow mode: it only records what it would do."),
	status.fleet?.connected === false && warning("Changes are not being shared", "They will go to the other mail servers when those can be reached.",
		status.fleet.outbox > 0 && ` ${counted(status.fleet.outbox, "change is", "changes are")} waiting.`),
	status.read_only && warning("Nothing can be changed or recorded", "The disk that holds the lists is read-only."),
	(status.clock_jumped || status.clock_differs) && warning("The server's clock may be wrong", "Tell whoever runs the mail server."),
	status.failed_lookups > 0 && warning(`${counted(status.failed_lookups, "lookup")} failed since the start`, "The server's log has the cause."),
	status.audit_dropped > 0 && warning(`${counted(status.audit_dropped, "record")} of stopped mail could not be kept`, "The disk may be full."),
];

export async function health() {
	const [healthy, status, lists, triggers] = await Promise.all([
		get("healthz").catch((error) => (error instanceof ApiError && error.status === 503 ? null : Promise.reject(error))),
		get("v1/status"),
		get("v1/lists"),
		get("v1/triggers"),
	]);
	const entries = lists.items.reduce((/** @type {number} */ sum, /** @type {Row} */ list) => sum + (list.entries ?? 0), 0);
	return [
		healthy
			? notice("good", "Mail is being checked", el("p", {},
				`${counted(lists.items.length, "list")} with ${counted(entries, "entry", "entries")}.`,
				status.messages > 0 && ` This server has seen ${counted(status.messages, "message")} since it started.`))
			: notice("bad", "Mail cannot be checked", el("p", {}, "Tell whoever runs the mail server.")),
		...hostProblems(status),
		...lists.items.flatMap((/** @type {Row} */ list) => listProblems({ ...list, shadow: list.shadow && !status.shadow })),
		...triggers.items.map(stoppedTrigger),
	];
}

/** @param {Row} host */
const differences = (host) => [
	host.differing_lists.length > 0 && el("div", {}, `Loaded entries: ${host.differing_lists.join(", ")}`),
	host.differing_settings.length > 0 && el("div", {}, `Settings: ${host.differing_settings.join(", ")}`),
];

export async function fleet() {
	const { items, missing_hosts: missing } = await get("v1/fleet");
	return [items.length > 0 && card("Mail servers", table([
		{ title: "Server", cell: (host) => [el("strong", {}, host.host), host.this_host && el("small", {}, "serves this page")] },
		{ title: "State", cell: (host) => (missing.includes(host.host) ? badge("Silent", "bad") : badge("In contact", "good")) },
		{ title: "Last heard", cell: (host) => `${counted(Math.round(host.last_contact_seconds), "second")} ago` },
		{ title: "Behind by", cell: (host) => host.lag_seconds >= 1 && counted(Math.round(host.lag_seconds), "second") },
		{ title: "Lists that differ", cell: differences },
	], items))];
}
