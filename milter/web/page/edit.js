// The dialogs through which lists are changed.
import { ApiError, entriesPath, post } from "./api.js";
import { button, el, field, form, input, messageOf, refresh, select, toast } from "./dom.js";

/** @typedef {import("./api.js").Row} Row */

const LIFETIMES = [["", "Never"], ["1d", "After a day"], ["7d", "After a week"], ["30d", "After 30 days"], ["365d", "After a year"]];

/**
 * @typedef {object} Dialog
 * @property {string} title
 * @property {string} text
 * @property {string} confirm
 * @property {import("./dom.js").Child[]} fields
 * @property {(error: ApiError) => string | false} override If the refusal can be overridden, the words for that.
 * @property {(values: Record<string, string>) => Promise<void>} act `override` is among the values once it is ticked.
 */

/** @param {Dialog} plan */
function ask(plan) {
	const problem = el("div", { class: "problem", role: "alert" });
	const confirm = el("button", { class: "primary" }, plan.confirm);
	const dialog = el("dialog", { "aria-labelledby": "dialog-title" });
	dialog.addEventListener("close", () => dialog.remove());

	/** @param {Record<string, string>} values */
	async function submit(values) {
		confirm.disabled = true;
		try {
			await plan.act(values);
			dialog.close();
			refresh();
		} catch (error) {
			const override = error instanceof ApiError && plan.override(error);
			problem.replaceChildren(el("p", {}, messageOf(error).replace(/[;,][^;]*--(allow-wide|force).*/, ".")));
			if (override) problem.append(el("label", {}, el("input", { type: "checkbox", name: "override" }), override));
			confirm.disabled = false;
			confirm.focus();
		}
	}

	dialog.append(form(submit, { class: "stack" },
		el("h2", { id: "dialog-title" }, plan.title), el("p", { class: "muted" }, plan.text), ...plan.fields, problem,
		el("div", { class: "buttons end" }, button("Cancel", () => dialog.close()), confirm)));
	document.body.append(dialog);
	dialog.showModal();
}

/** @param {number} id @param {string} what */
export const undo = (id, what) => ask({
	title: "Undo this change?",
	text: what,
	confirm: "Undo",
	fields: [],
	override: (error) => error.status === 409 && error.message.includes("--force") && "Undo it all the same",
	async act(values) {
		await post(`v1/changes/${id}/undo`, { force: Boolean(values.override) });
		toast("The change was undone.");
	},
});

/**
 * @typedef {object} Edit
 * @property {string} title
 * @property {string} text
 * @property {{list: string, verb: string}[]} steps
 * @property {string} [entry] Asked for if it is missing.
 * @property {string | null} [scope] Asked for if it is missing; null is everyone.
 */

/** @param {Row} token @param {Edit} plan */
export function edit(token, plan) {
	const asksScope = plan.scope === undefined && !token.for?.includes("@");
	const lasts = plan.steps.some((step) => step.verb !== "forget");

	/** @param {Record<string, string>} values */
	async function act(values) {
		const entry = plan.entry ?? values.entry;
		const body = {
			entry,
			for: plan.scope || values.for || null,
			reason: values.reason || null,
			expires: values.expires || null,
			allow_wide: Boolean(values.override),
		};
		const replies = [];
		for (const { list, verb } of plan.steps) replies.push(await post(entriesPath(list), { ...body, verb }));
		const [{ change, entries }] = replies;
		const wider = entries[0].still_matched_by;
		toast(wider ? `Saved, but the entry ${wider} still matches.` : change ? `Saved: ${entry}` : "That was already so.",
			change && replies.length === 1 && button("Undo", () => undo(change, `${plan.title}: ${entry}`)));
	}

	ask({
		title: plan.title,
		text: plan.text,
		confirm: "Save",
		fields: [
			!plan.entry && field("Address or domain", input("entry", "", { required: true, placeholder: "ann@example.com or example.com" })),
			asksScope && field("Only for mail to (optional)", input("for", "", { placeholder: token.for ? `All of ${token.for}` : "Everyone" })),
			field("Reason (optional)", input("reason", "", { placeholder: "A ticket number or a note" })),
			lasts && field("Ends", select("expires", "", LIFETIMES)),
		],
		override: (error) => error.message.includes("--allow-wide") && "I mean to block all of that",
		act,
	});
}
