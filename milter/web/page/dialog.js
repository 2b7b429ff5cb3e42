// A dialog that asks before it does harm, and that cannot seem to cancel what it has already sent.
import { button, checkbox, el, form, messageOf, toast } from "./dom.js";
import { catchBack, refresh, releaseBack } from "./place.js";

/** @typedef {Record<string, string>} Values */
/** @typedef {"idle" | "preparing" | "saving" | "closing"} State */
/** @typedef {{text: string, warnings?: string[], control?: import("./dom.js").Child}} Outcome */

/** What a dialog is about to do. If there are `questions`, it waits until the reader has agreed to them.
 * @typedef {{questions: string[], act: () => Promise<Outcome | Step>}} Step */

/**
 * @typedef {object} Dialog
 * @property {string} title
 * @property {string} confirm
 * @property {import("./dom.js").Child[]} content
 * @property {(values: Values) => Promise<Step>} prepare It changes nothing.
 */

export function dropDialog() {
	releaseBack();
	document.querySelector("dialog")?.remove();
}

/** @param {Dialog} plan */
export function ask(plan) {
	const problem = el("div", { class: "problem", role: "alert" });
	const confirm = el("button", { class: "primary" }, plan.confirm);
	const cancel = button("Cancel", close);
	const fields = el("fieldset", { class: "stack" }, plan.content);
	const dialog = el("dialog", { "aria-labelledby": "dialog-title" });
	/** @type {State} */
	let state = "idle";
	/** The step whose questions are shown.
	 * @type {Step | null} */
	let asked = null;
	/** @type {Outcome | null} */
	let outcome = null;

	/** @param {State} next */
	function enter(next) {
		state = next;
		confirm.disabled = fields.disabled = next !== "idle";
		cancel.disabled = next === "saving";
		confirm.textContent = next === "saving" ? "Saving…" : plan.confirm;
	}

	function close() {
		if (state === "saving" || state === "closing") return;
		enter("closing");
		history.back();
	}

	function wentBack() {
		if (state === "saving") return catchBack(wentBack);
		enter("closing");
		dialog.close();
		dialog.remove();
		if (!outcome) return undefined;
		refresh();
		return toast(outcome.text, outcome.warnings, outcome.control);
	}

	/** @param {Step} step */
	function question(step) {
		asked = step;
		problem.replaceChildren(...step.questions.map((text) => el("p", {}, text)), checkbox("agreed", "Yes, I mean that", { required: true }));
		enter("idle");
		problem.querySelector("input")?.focus();
	}

	function forgetQuestion() {
		asked = null;
		problem.replaceChildren();
	}

	/** @param {Values} values */
	async function submit(values) {
		enter("preparing");
		const step = asked ?? (await plan.prepare(values));
		if (state !== "preparing") return undefined;
		if (step !== asked && step.questions.length) return question(step);
		enter("saving");
		const result = await step.act();
		if ("act" in result) return question(result);
		outcome = result;
		enter("idle");
		return close();
	}

	/** @param {unknown} error */
	function fail(error) {
		if (state === "closing") return;
		forgetQuestion();
		problem.append(el("p", {}, messageOf(error)));
		enter("idle");
		(fields.querySelector("input") ?? confirm).focus();
	}

	fields.addEventListener("input", forgetQuestion);
	dialog.addEventListener("cancel", (event) => (event.preventDefault(), close()));
	// A browser lets a second Escape close it all the same.
	dialog.addEventListener("close", () => (state === "saving" && dialog.isConnected ? dialog.showModal() : dialog.isConnected && close()));
	dialog.append(form((values) => submit(values).catch(fail), { class: "stack" },
		el("h2", { id: "dialog-title" }, plan.title), fields, problem, el("div", { class: "buttons end" }, cancel, confirm)));
	document.body.append(dialog);
	dialog.showModal();
	catchBack(wentBack);
}
