// Who changed what, with a way back.
import { badge, button, card, el, field, filters, heading, input } from "./dom.js";
import { undo } from "./edit.js";
import { pagedTable } from "./table.js";
import { count, counted, listName, moment } from "./words.js";

/** @typedef {import("./api.js").Row} Row */

/** @type {Record<string, string>} */
const DEEDS = {
	add: "Added",
	remove: "Removed",
	except: "Made an exception of",
	forget: "Took back",
	"forget-scope": "Took back",
	"let-through": "Let through",
	block: "Blocked",
	import: "Imported",
	load: "Loaded",
	append: "Appended",
	delete: "Deleted",
};
/** @type {Record<string, string>} */
const LIST_DEEDS = { drop: "Deleted the list", pause: "Paused the list", resume: "Resumed the list", rollback: "Went back a version", erase: "Erased an address" };

/** @param {Row} change */
function describe(change) {
	const entries = !change.entry ? counted(change.entries, "entry", "entries")
		: change.entries > 1 ? `${change.entry} and ${count(change.entries - 1)} more` : change.entry;
	if (change.undid) return `Undid change ${change.undid}${change.entry ? `, of ${entries}` : ""}`;
	return LIST_DEEDS[change.command] ?? `${DEEDS[change.command] ?? "Changed"} ${entries}${change.for ? ` for ${change.for}` : ""}`;
}

/** @param {Row} change */
function undoControl(change) {
	if (change.undone_by) return badge(`Undone by change ${change.undone_by}`);
	const { id, list, undo_leaves: left } = change;
	const question = left ? `The whole list ${list} goes back to its earlier version, with ${counted(left, "entry", "entries")}.`
		: `This empties the list ${list} of everything that was loaded, and it will stop no mail but by the entries made by hand.`;
	return change.undoable && (left === null
		? button("Undo", () => undo(id, `${describe(change)} (${list}).`))
		: button(left ? "Restore earlier version" : "Empty the list", () => undo(id, `${describe(change)} (${list}).`, [question]), "danger"));
}

/** @type {import("./main.js").View} */
export function changes({ token, fields }) {
	const { search, list, author } = fields;
	return [
		heading("Changes", token.for ? "What you have changed, newest first." : "Every change to the lists, newest first."),
		card("",
			filters("changes",
				field("Entry contains", input("search", search, { type: "search" })),
				!token.for && field("List", input("list", list, { placeholder: "Any list" })),
				!token.for && field("By", input("author", author, { placeholder: "Anyone" }))),
			pagedTable("v1/changes", { search, list, author }, [
				{ title: "No.", cell: (row) => row.id },
				{ title: "When", cell: (row) => moment(row.time) },
				{ title: "Change", cell: (row) => el(row.undone_by ? "s" : "span", {}, describe(row)) },
				{ title: "List", cell: (row) => row.list && listName(row, token) },
				!token.for && { title: "By", cell: (row) => row.author },
				{ title: "Reason", cell: (row) => !row.undid && row.reason },
				{ title: "", style: "controls", cell: undoControl },
			], search || list || author ? "No change matches these filters." : "Nothing has been changed yet.")),
	];
}
