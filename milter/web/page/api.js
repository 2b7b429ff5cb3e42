// Calls the API. The token stays in this tab's storage, and travels only in a header.

/** @typedef {Record<string, any>} Row An object of the API, as openapi.json describes it. */
/** @typedef {Record<string, string | null | undefined>} Fields */

const TOKEN = `bloomgate token ${location.pathname}`;
const SESSION = `bloomgate session ${location.pathname}`;

/** A clause that names an option or a command is for people at a terminal. */
export const TERMINAL_ADVICE = /[ `(](--|bloomgate )[a-z]/;

/**
 * A message of the server's, as a sentence for the page.
 * @param {string} message
 */
export function sentence(message) {
	const text = message.split(/(?=, or |; | \()/).filter((clause, index) => !index || !TERMINAL_ADVICE.test(clause)).join("");
	const startsWithName = /^\S*[@.]/.test(text);
	return (startsWithName ? text : text.charAt(0).toUpperCase() + text.slice(1)) + (text.endsWith(".") ? "" : ".");
}

export class ApiError extends Error {
	/** @param {number} status @param {Row} reply */
	constructor(status, reply) {
		super(sentence(reply.error));
		this.status = status;
		this.reply = reply;
	}

	/**
	 * Whether the server would do it with that flag.
	 * @param {string} flag
	 */
	needs(flag) {
		return this.reply.needs === flag || this.reply.error.includes(` --${flag.replace("_", "-")}`);
	}
}

const storedToken = () => sessionStorage.getItem(TOKEN);

/** It is new at each sign-in, and null while nobody is signed in. */
export const storedSession = () => sessionStorage.getItem(SESSION);

/** @param {string | null} token */
export function storeToken(token) {
	if (token) {
		sessionStorage.setItem(TOKEN, token);
		sessionStorage.setItem(SESSION, String(Math.random()));
	} else {
		sessionStorage.removeItem(TOKEN);
		sessionStorage.removeItem(SESSION);
	}
}

/**
 * The query string of those fields that have a value.
 * @param {Fields} fields
 */
export function queryString(fields) {
	const query = new URLSearchParams();
	for (const [name, value] of Object.entries(fields)) if (value) query.set(name, value);
	return query.toString() && `?${query}`;
}

/** @param {string} path @param {RequestInit} options @returns {Promise<Row>} */
async function call(path, options) {
	const session = storedSession();
	const headers = { Authorization: `Bearer ${storedToken()}`, "Content-Type": "application/json" };
	const response = await fetch(path, { ...options, headers }).catch(() => {
		throw new ApiError(0, { error: "The server cannot be reached." });
	});
	const reply = await response.json().catch(() => null);
	if (session !== storedSession()) throw new ApiError(0, { error: "You have signed out." });
	if (response.ok && reply) return reply;
	if (response.status === 401) window.dispatchEvent(new Event("unauthorised"));
	throw new ApiError(response.status, reply?.error ? reply : { error: `The server answered ${response.status}.` });
}

/** @param {string} path @param {Fields} fields */
export const get = (path, fields = {}) => call(path + queryString(fields), {});

/** @param {string} path @param {Row} body */
export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

/** @param {string} list */
export const entriesPath = (list) => `v1/lists/${encodeURIComponent(list)}/entries`;
