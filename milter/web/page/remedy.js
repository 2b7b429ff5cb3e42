// "Block" and "let through". The server works out the lists, and says what the mail then gets.
import { ApiError, post, sentence } from "./api.js";
import { ask } from "./dialog.js";
import { button, checkbox, el, messageOf } from "./dom.js";
import { commonFields, editEntry, endField, entryField, lead, prepareEntry, reasonField, rehearse, scopeField, undoButton } from "./edit.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {Awaited<ReturnType<typeof rehearse>>} Rehearsal */

/** @type {Record<string, string>} */
const NAMES = { "let-through": "Let through", block: "Block" };

/** @param {string} request @param {Rehearsal} rehearsal @returns {import("./dialog.js").Step} */
const step = (request, { reply, body, objection }) => ({
	questions: [objection ?? (reply.wide && `${reply.subject} covers ${reply.wide}.`)].filter(Boolean),
	async act() {
		const done = await post(`v1/${request}`, body);
		return { text: done.message, warnings: done.notes.map(sentence), control: undoButton(done.change, done.message) };
	},
});

/** @param {Row} preview To let one mail through can also open the way for the rest of its server's. */
function besides({ changes, subject }) {
	const others = new Set(changes.map((/** @type {Row} */ change) => change.entry));
	others.delete(subject);
	return others.size > 0 && lead(`This also changes what the lists say of ${[...others].join(", ")}.`);
}

/** @param {string} title @param {string} request @param {Row} body @param {Row} preview */
const confirmRemedy = (title, request, body, preview) => ask({
	title,
	confirm: NAMES[request],
	content: [
		...[preview.message, ...preview.notes].map((text) => lead(sentence(text))),
		besides(preview),
		reasonField(),
		endField(),
		preview.subject?.includes("@") && checkbox("domain", "The sender's whole domain", { checked: body.domain }),
	],
	prepare: async (values) =>
		step(request, await rehearse(`v1/${request}`, { ...commonFields(values), query: body.query, for: body.for, domain: Boolean(values.domain) })),
});

/**
 * A button if the server says that the remedy would work, and else its reason why not.
 * @param {string} request @param {string} query @param {string | null} scope @param {string} title @param {string} style
 * @returns {Promise<HTMLElement | string | null>}
 */
async function offer(request, query, scope, title, style) {
	const path = `v1/${request}`;
	try {
		const { reply, body } = await rehearse(path, { query, for: scope }).catch((error) =>
			(error instanceof ApiError && error.needs("domain") ? rehearse(path, { query, for: scope, domain: true }) : Promise.reject(error)));
		return reply.changes.length ? button(title, () => confirmRemedy(title, request, body, reply), style) : null;
	} catch (error) {
		return messageOf(error);
	}
}

/**
 * The remedy that `why` names, for the one recipient and for everyone. Mail that is delivered can also be blocked.
 * @param {Row} token @param {Row} remedy @param {string | null | undefined} recipient @param {boolean} delivered
 */
export async function remedies(token, remedy, recipient, delivered) {
	const scope = remedy.for ?? recipient;
	const narrow = scope && scope !== token.for && !token.for?.includes("@");
	const all = token.for?.includes("@") ? "" : ` for ${token.for ? `all of ${token.for}` : "everyone"}`;
	const offers = await Promise.all([...new Set([remedy.request, ...(delivered ? ["block"] : [])])].flatMap((request) => {
		const style = delivered ? "" : "primary";
		return [
			narrow && offer(request, remedy.query, scope, `${NAMES[request]} for ${scope} only`, style),
			offer(request, remedy.query, null, NAMES[request] + all, narrow ? "" : style),
		];
	}));
	return [
		...[...new Set(offers)].map((text) => typeof text === "string" && text && el("p", { class: "obstacle" }, text)),
		el("div", { class: "buttons" }, offers.filter((control) => typeof control !== "string")),
	];
}

/**
 * A recipient or an account has no remedy, but `why` names the narrowest change to the list that stops it.
 * @param {Row} answer
 */
export function unlisting({ commands = [], list }) {
	const change = commands.find((/** @type {Row} */ row) => row.list === list);
	if (!change) return [];
	const { verb, entry, for: scope } = change;
	const title = verb === "except" ? `Make an exception of ${entry}` : `Take ${entry} off the list`;
	const content = () => [lead(`This changes the list ${list}.`), reasonField(), verb !== "forget" && endField()];
	return [button(title, () => editEntry(title, list, content(), { verb, entry, for: scope }))];
}

/**
 * A customer's own button. A pattern, or a sender who is in that state already, becomes an entry of their list.
 * @param {Row} token @param {string} title @param {string} request @param {string} list @param {string} text
 */
export const askForSender = (token, title, request, list, text) => ask({
	title,
	confirm: "Save",
	content: [lead(text), entryField(["from"]), scopeField(token, ["from"]), reasonField(), endField()],
	async prepare(values) {
		const rehearsal = await rehearse(`v1/${request}`, { query: values.entry, ...commonFields(values) })
			.catch((error) => (error.status === 400 ? null : Promise.reject(error)));
		return rehearsal?.reply.changes.length ? step(request, rehearsal)
			: prepareEntry(list, { verb: "add", entry: values.entry, ...commonFields(values) });
	},
});
