// Calls the API. The token stays in this tab's storage, and travels only in a header.

/** @typedef {Record<string, any>} Row An object of the API, as openapi.json describes it. */
/** @typedef {Record<string, string | null | undefined>} Fields */

const KEY = `bloomgate token ${location.pathname}`;

export class ApiError extends Error {
	/** @param {number} status @param {string} message */
	constructor(status, message) {
		super(message.charAt(0).toUpperCase() + message.slice(1) + (message.endsWith(".") ? "" : "."));
		this.status = status;
	}
}

export const storedToken = () => sessionStorage.getItem(KEY);

/** @param {string | null} token */
export function storeToken(token) {
	if (token) sessionStorage.setItem(KEY, token);
	else sessionStorage.removeItem(KEY);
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
	const headers = { Authorization: `Bearer ${storedToken()}`, "Content-Type": "application/json" };
	const response = await fetch(path, { ...options, headers }).catch(() => {
		throw new ApiError(0, "The server cannot be reached.");
	});
	const reply = await response.json().catch(() => null);
	if (response.ok && reply) return reply;
	if (response.status === 401) window.dispatchEvent(new Event("unauthorised"));
	throw new ApiError(response.status, (reply && reply.error) || `The server answered ${response.status}.`);
}

/** @param {string} path @param {Fields} fields */
export const get = (path, fields = {}) => call(path + queryString(fields), {});

/** @param {string} path @param {Row} body */
export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

/** @param {string} list */
export const entriesPath = (list) => `v1/lists/${encodeURIComponent(list)}/entries`;
