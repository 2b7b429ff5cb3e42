// Signs in, draws the frame, and shows the view that the address names.
import { ApiError, get, storeToken, storedSession } from "./api.js";
import { changes } from "./changes.js";
import { dropDialog } from "./dialog.js";
import { button, clearToast, el, failure, field, form, heading, icon, input, loading, messageOf } from "./dom.js";
import { allowed, lists, senders } from "./lists.js";
import { overview } from "./overview.js";
import { address, enterPlace, leavePlace, restoreScroll } from "./place.js";
import { search, searchBox } from "./search.js";
import { triggers } from "./triggers.js";
import { verdicts } from "./verdicts.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {(place: {token: Row, part: string, fields: Record<string, string | undefined>}) => import("./dom.js").Child[]} View */

/** The first that a token can see is its home.
 * @type {{path: string, title: string, icon: import("./dom.js").Icon, view: View, only?: "site" | "customer"}[]} */
const VIEWS = [
	{ path: "overview", title: "Overview", icon: "overview", view: overview, only: "site" },
	{ path: "senders", title: "Your senders", icon: "lists", view: senders, only: "customer" },
	{ path: "verdicts", title: "Stopped mail", icon: "mail", view: verdicts },
	{ path: "search", title: "Look up", icon: "search", view: search },
	{ path: "lists", title: "Lists", icon: "lists", view: lists, only: "site" },
	{ path: "allowed", title: "Allowed", icon: "good", view: allowed, only: "site" },
	{ path: "triggers", title: "Triggers", icon: "triggers", view: triggers, only: "site" },
	{ path: "changes", title: "Changes", icon: "changes", view: changes },
];

const app = /** @type {HTMLElement} */ (document.querySelector("#app"));
/** @type {Row | null} */
let signedIn = null;

const brand = () => el("div", { class: "brand" }, el("img", { src: "page/icon.svg", alt: "" }), "bloomgate");

function signOut(problem = "") {
	if (signedIn) leavePlace();
	signedIn = null;
	storeToken(null);
	dropDialog();
	clearToast();
	document.title = "Sign in · bloomgate";
	const secret = input("token", "", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "current-password" });
	app.replaceChildren(el("main", { class: "sign-in" }, form((values) => (storeToken(values.token), start()), { class: "card stack" },
		brand(),
		el("h1", {}, "Sign in"),
		el("p", { class: "muted" }, "Paste the access token that your mail administrator gave you."),
		field("Access token", secret),
		el("div", { class: "problem", role: "alert" }, problem),
		el("button", { class: "primary" }, "Sign in"))));
	secret.focus();
}

function draw() {
	if (!signedIn && history.state) leavePlace();
	if (!signedIn) return;
	enterPlace();
	const token = signedIn;
	const [, name, part = "", query] = /^#?\/?([^/?]*)(?:\/([^?]*))?\??(.*)$/.exec(location.hash) ?? [];
	const fields = Object.fromEntries(new URLSearchParams(query));
	const views = VIEWS.filter(({ only }) => !only || only === (token.for ? "customer" : "site"));
	const current = name ? views.find(({ path }) => path === name) : views[0];
	const main = el("main", { class: "stack", tabindex: -1 },
		current ? current.view({ token, part, fields }) : heading("There is no such page", "Choose one from the menu."));

	document.title = `${current?.title ?? "Not found"} · bloomgate`;
	app.replaceChildren(el("div", { class: "frame" },
		el("aside", {},
			brand(),
			el("nav", { "aria-label": "Main" }, views.map((view) =>
				el("a", { href: address(view.path), "aria-current": view === current && "page" }, icon(view.icon), view.title))),
			el("div", { class: "account" },
				el("div", {}, el("strong", {}, token.name), el("small", {}, token.for ?? "Whole site", !token.write && ", read only")),
				button("Sign out", () => signOut()))),
		el("div", { class: "content" }, el("header", {}, searchBox(token, name === "search" ? fields.q : "")), main)));
	(name === "search" && !fields.q ? document.getElementById("search") : main)?.focus({ preventScroll: true });
	restoreScroll();
}

async function start() {
	app.replaceChildren(loading());
	try {
		signedIn = await get("v1/token");
		draw();
	} catch (error) {
		if (error instanceof ApiError && error.status === 401) signOut(messageOf(error));
		else app.replaceChildren(el("main", { class: "sign-in" }, failure(error, start)));
	}
}

window.addEventListener("refresh", draw);
window.addEventListener("unauthorised", () => signedIn && signOut("Your token has expired or was revoked."));
window.addEventListener("keydown", (event) => {
	if (event.key !== "/" || event.target instanceof HTMLInputElement || event.target instanceof HTMLTextAreaElement) return;
	event.preventDefault();
	document.getElementById("search")?.focus();
});

if (storedSession()) start();
else signOut();
