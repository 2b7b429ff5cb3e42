// The dialogs that change one entry of one list, and that undo a change.
import { ApiError, entriesPath, post, sentence } from "./api.js";
import { ask } from "./dialog.js";
import { button, el, field, input, messageOf, select } from "./dom.js";
import { describeEntry, moment } from "./words.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {import("./dialog.js").Step} Step */

const LIFETIMES = [["", "Never"], ["1d", "After a day"], ["7d", "After a week"], ["30d", "After 30 days"], ["365d", "After a year"]];
const RULES = [["", "Refuse it"], ["DEFER", "Tell it to try again later"], ["DISCARD", "Discard it"], ["HOLD", "Hold it for review"], ["WARN", "Deliver and note it"]];

/** @type {Record<string, string>} */
const SAVED = { add: "Added", except: "Made an exception of", remove: "Removed", forget: "Took back" };
/** @type {Record<string, string>} */
const EARLIER = { add: "is already on this list", except: "is now an exception", remove: "was removed by hand" };

/** @param {string} text */
export const lead = (text) => el("p", { class: "muted" }, text);

/** @param {string[]} roles */
export function entryField(roles) {
	const { label, example } = describeEntry(roles);
	return field(label, input("entry", "", { required: true, placeholder: example }));
}

/** @param {Row} token @param {string[]} roles */
export const scopeField = (token, roles) => !token.for?.includes("@") &&
	field(`Only for mail ${roles.includes("recipient") ? "from" : "to"} (optional)`, input("for", "", { placeholder: token.for ? `All of ${token.for}` : "Everyone" }));

export const reasonField = () => field("Reason (optional)", input("reason", "", { placeholder: "A ticket number or a note" }));
export const endField = () => field("Ends", select("expires", "", LIFETIMES));
export const ruleField = () => field("What to do with the mail", select("do", "", RULES));

/**
 * What every change takes of a dialog's values.
 * @param {import("./dialog.js").Values} values
 */
export const commonFields = (values) => ({ for: values.for || null, reason: values.reason || null, expires: values.expires || null });

/** @param {number} id @param {string} what @param {string[]} questions */
export function undo(id, what, questions = []) {
	/** @param {boolean} force @returns {Step["act"]} */
	const attempt = (force) => () => post(`v1/changes/${id}/undo`, { force }).then(
		() => ({ text: `Change ${id} was undone.` }),
		(error) => (error instanceof ApiError && error.needs("force")
			? { questions: [error.message, "To undo it all the same overwrites that later change."], act: attempt(true) }
			: Promise.reject(error)));
	ask({ title: `Undo change ${id}?`, confirm: "Undo", content: [lead(what)], prepare: async () => ({ questions, act: attempt(false) }) });
}

/** @param {number | null} change @param {string} what */
export const undoButton = (change, what) => change !== null && button("Undo", () => undo(change, what));

/**
 * Asks what a change would do. If it is too wide, it asks again whether this token may make it all the same.
 * @param {string} path @param {Row} body @returns {Promise<{reply: Row, body: Row, objection?: string}>}
 */
export async function rehearse(path, body) {
	try {
		return { reply: await post(path, { ...body, dry_run: true }), body };
	} catch (error) {
		if (!(error instanceof ApiError && error.needs("allow_wide"))) throw error;
		const wide = { ...body, allow_wide: true };
		const reply = await post(path, { ...wide, dry_run: true }).catch((refusal) => {
			throw new ApiError(refusal.status, { error: `${messageOf(error)} ${refusal.message}` });
		});
		return { reply, body: wide, objection: error.message };
	}
}

/** @param {Row} result Of one entry. */
function replacement({ entry, before, replaces }) {
	const facts = [
		replaces.reason && `the reason “${replaces.reason}”`,
		replaces.expires ? `an end on ${moment(replaces.expires)?.textContent}` : before && "no end",
		replaces.do && `the action ${replaces.do}`,
	].filter(Boolean);
	return `${entry} ${EARLIER[before ?? "add"]}, with ${facts.join(" and ")}. Saving replaces that.`;
}

/** @param {string} list @param {Row} request @returns {Promise<Step>} */
export async function prepareEntry(list, request) {
	const { reply, body, objection } = await rehearse(entriesPath(list), request);
	const [planned] = reply.entries;

	async function act() {
		const { change, entries: [result] } = await post(entriesPath(list), body);
		const text = change ? `${SAVED[body.verb]} ${result.entry}.` : "That was already so.";
		const warning = result.overruled_by?.message ?? (result.still_matched_by && `The entry ${result.still_matched_by} still matches it.`);
		return { text, warnings: warning ? [sentence(warning)] : [], control: undoButton(change, text) };
	}

	const questions = [
		objection ?? (planned.wide && `${planned.entry} covers ${planned.wide}.`),
		planned.changed && planned.replaces && body.verb !== "forget" && replacement(planned),
	];
	return { questions: questions.filter(Boolean), act };
}

/**
 * @param {string} title @param {string} list @param {import("./dom.js").Child[]} content
 * @param {Row} fixed The verb, and whatever else the content does not ask for.
 */
export const editEntry = (title, list, content, fixed) => ask({
	title,
	confirm: "Save",
	content,
	prepare: (values) => prepareEntry(list, { entry: values.entry, do: values.do || null, ...commonFields(values), ...fixed }),
});
