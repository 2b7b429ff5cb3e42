// Who changed what, with a way back.
import { button, card, field, filters, heading, input } from "./dom.js";
import { undo } from "./edit.js";
import { pagedTable } from "./table.js";
import { counted, listName, moment } from "./words.js";

/** @type {Record<string, string>} */
const DEEDS = {
	add: "Added",
	remove: "Removed",
	except: "Made an exception of",
	forget: "Took back",
	import: "Imported",
	load: "Loaded",
	update: "Updated to",
	undo: "Undid a change to",
};
/** @type {Record<string, string>} */
const LIST_DEEDS = { drop: "Deleted the list", pause: "Paused the list", resume: "Resumed the list", rollback: "Went back a version", erase: "Erased an address" };
const FINAL = ["drop", "erase"];

/** @param {import("./api.js").Row} change */
const describe = (change) =>
	LIST_DEEDS[change.command] ??
	`${DEEDS[change.command] ?? change.command} ${(change.entries === 1 && change.entry) || counted(change.entries, "entry", "entries")}${change.for ? ` for ${change.for}` : ""}`;

/** @type {import("./main.js").View} */
export function changes({ token, fields }) {
	const { list, author } = fields;
	return [
		heading("Changes", token.for ? "What you have changed, newest first." : "Every change to the lists, newest first."),
		card("",
			!token.for && filters("changes",
				field("List", input("list", list, { placeholder: "Any list" })),
				field("By", input("author", author, { placeholder: "Anyone" }))),
			pagedTable("v1/changes", { list, author }, [
				{ title: "When", cell: (row) => moment(row.time) },
				{ title: "Change", cell: describe },
				{ title: "List", cell: (row) => row.list && listName(row, token) },
				!token.for && { title: "By", cell: (row) => row.author },
				{ title: "Reason", cell: (row) => row.reason },
				token.write && { title: "", style: "controls", cell: (row) =>
					!FINAL.includes(row.command) && button("Undo", () => undo(row.id, `${describe(row)} (${row.list}).`)) },
			], list || author ? "No change matches these filters." : "Nothing has been changed yet.")),
	];
}
