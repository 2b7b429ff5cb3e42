// The mail that a list acted on.
import { address, card, el, field, filters, heading, input, select } from "./dom.js";
import { pagedTable } from "./table.js";
import { actionBadge, listName, lookUp, moment } from "./words.js";

const PERIODS = [["", "Any time"], ["1h", "Last hour"], ["1d", "Last 24 hours"], ["7d", "Last 7 days"], ["30d", "Last 30 days"]];

/** @param {import("./api.js").Row} token @returns {import("./table.js").Columns} */
export const verdictColumns = (token) => [
	{ title: "When", cell: (row) => moment(row.time) },
	{ title: "From", cell: (row) => lookUp(row.header_address ?? row.sender, row.matched === "recipient" ? null : token.for && (row.mailbox ?? row.recipient)) },
	{ title: "To", cell: (row) => row.recipient },
	{ title: "Result", cell: actionBadge },
	{ title: "List", cell: (row) => row.list && listName(row, token) },
	{ title: "", style: "controls", cell: (row) => el("a", { class: "button", href: address("search", { q: row.reference }) }, "Why?") },
];

/** @type {import("./main.js").View} */
export function verdicts({ token, fields }) {
	const { sender, recipient, list, since } = fields;
	return [
		heading("Stopped mail", `Mail${token.for ? ` to ${token.for}` : ""} that was refused, held or marked, newest first.`),
		card("",
			filters("verdicts",
				field("From", input("sender", sender, { placeholder: "Address or domain" })),
				!token.for?.includes("@") && field("To", input("recipient", recipient, { placeholder: "Address or domain" })),
				!token.for && field("List", input("list", list, { placeholder: "Any list" })),
				field("When", select("since", since, PERIODS))),
			pagedTable("v1/audit", { sender, recipient, list, since }, verdictColumns(token),
				sender || recipient || list || since ? "No stopped mail matches these filters." : "No mail has been stopped.")),
	];
}
