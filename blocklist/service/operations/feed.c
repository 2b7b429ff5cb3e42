#include "blocklist/service/operations/feed.h"

#include "blocklist/service/core/section.h"
#include "blocklist/state/lists/catalog.h"
#include "store/common/unique.h"

#define UPDATE_BYTES_MAX (16 * KIB)
/* A byte of a source that is not UTF-8 has become three. */
#define SOURCE_BYTES_MAX (3 * FEED_SOURCE_MAX)

/* A request, and the feed that it comes to. */
struct feed_change {
	const struct request *request;
	json_t *parameters; /* of the request */
	const char *name, *step;
	const struct list *list; /* all zeros but the settings if it has no feed */
	struct change_record *record;
	struct feed_note note; /* owns `history`, and borrows `update` */
	struct bulk_change change;
};

/* By the version's id and not the store's generation, which a mere annotation changes too. */
static int check_base(const struct feed_change *feed, struct error *err)
{
	const json_t *base = json_object_get(feed->parameters, "base");
	const char *content = json_get_string(feed->parameters, "base_content");

	if (!json_is_integer(base))
		return error_code(err, EINVAL, "the request needs a `base`");
	/* Appends and deletes leave the content as it is, so they cannot starve a full load that names it. */
	if ((uint64_t)json_integer_value(base) != feed->note.current.id &&
	    !(content && strcmp(content, feed->note.current.content) == 0))
		return error_code(err, ESTALE,
				  "another command changed the feed of list %s meanwhile, so this one was not applied; "
				  "run it again",
				  feed->name);
	return 0;
}

static int take_update(struct feed_change *feed, struct error *err)
{
	json_t *update = json_object_get(feed->parameters, "update");

	if (!json_is_object(update) || json_dumpb(update, NULL, 0, JSON_COMPACT) > UPDATE_BYTES_MAX)
		return error_code(err, EINVAL, "`update` must be an object of at most %s",
				  format_size(UPDATE_BYTES_MAX).text);
	feed->note.update = update;
	return 0;
}

static const json_t *last_step(const struct feed_note *note)
{
	return json_array_get(note->history, json_array_size(note->history) - 1);
}

static int add_history(struct feed_change *feed, struct slice source, struct error *err)
{
	const struct feed_version *version = &feed->note.current;
	json_t *record = json_pack("{s:I, s:s, s:o, s:o, s:I, s:s, s:I, s:I, s:s*}", "time",
				   (json_int_t)feed->record->time, "step", feed->step, "source", json_text(source),
				   "author", json_text(feed->record->author), "entries", (json_int_t)version->entries,
				   "checksum", version->checksum, "before", (json_int_t)feed->list->note.current.id,
				   "after", (json_int_t)version->id, "once", feed->request->caller.once);

	if (json_array_append_new(feed->note.history, record) < 0)
		return error_no_memory(err);
	while (json_array_size(feed->note.history) > FEED_HISTORY_MAX)
		json_array_remove(feed->note.history, 0);
	return 0;
}

static void make_previous(struct feed_note *note)
{
	memmove(note->previous + 1, note->previous, sizeof(note->previous) - sizeof(note->previous[0]));
	note->previous[0] = note->current;
	note->previous_count += note->previous_count < COUNT_OF(note->previous);
}

static int take_version(struct feed_change *feed, json_t *object, struct error *err)
{
	struct feed_note *note = &feed->note;

	if (feed->list->generation)
		make_previous(note);
	note->allows = list_allows(feed->list);
	if (feed_version_from_json(object, &note->current, err) < 0)
		return error_code(err, EINVAL, "bad `version`: %s", err->text);
	if (unique_number(&note->current.id, err) < 0)
		return -1;
	/* JSON's integers are signed, and 0 stands for no feed. */
	note->current.id = note->current.id >> 1 | 1;
	note->current.loaded_at = feed->record->time;
	if (strcmp(note->rolled_back, note->current.content) == 0)
		note->rolled_back[0] = '\0';
	return 0;
}

static int plan_publish(struct feed_change *feed, struct error *err)
{
	bool replaces = strcmp(feed->step, "load") == 0;
	size_t runs = feed->list->bulk && !replaces ? bulk_run_count(feed->list->bulk) : 0;
	json_error_t problem;
	const char *source;
	json_t *version;
	json_int_t keep;
	int as_allow;

	if (json_unpack_ex(feed->parameters, &problem, 0, "{s:s, s:I, s:b, s:o, s:s}", "staging",
			   &feed->change.staging_id, "keep_runs", &keep, "allows", &as_allow, "version", &version,
			   "source", &source) < 0)
		return error_code(err, EINVAL, "bad request: %s", problem.text);
	if (check_base(feed, err) < 0)
		return -1;
	if (keep < 0 || (uint64_t)keep > runs || strlen(source) > SOURCE_BYTES_MAX)
		return error_code(err, EINVAL, "bad request: `keep_runs` or `source` is out of range");
	if (list_allows(feed->list) != (as_allow != 0))
		return error_set(err,
				 "the entries were read for a list that %s, but in the daemon's configuration list %s "
				 "has the action %s; run `bloomgate reload`, then load again",
				 as_allow ? "allows" : "blocks", feed->name, action_name(feed->list->settings.action));
	feed->change.keep_runs = keep;
	/* Validators from before a load by hand would keep `update` from fetching the source again. */
	if (replaces)
		feed->note.update = NULL;
	if ((json_object_get(feed->parameters, "update") && take_update(feed, err) < 0) ||
	    take_version(feed, version, err) < 0)
		return -1;
	return add_history(feed, slice_of(source), err);
}

/*
 * The versions form a ring, as in the store, and it turns until the one at `place` is in force. Those that it passes on
 * the way back are undone, and those that it passes on the way forward are so no longer.
 */
static int turn_to(struct feed_change *feed, size_t place, struct error *err)
{
	struct feed_note *note = &feed->note;
	struct feed_version ring[1 + COUNT_OF(note->previous)] = { note->current };
	size_t count = 1 + note->previous_count;

	memcpy(ring + 1, note->previous, sizeof(note->previous));

	bool goes_back = !ring[place].undone;
	/* Of rollbacks in a row, the first undoes what the source still offers. */
	bool follows_another = note->rolled_back[0] && json_says(last_step(note), "step", "rollback");

	for (size_t i = 0; i < count; i++) {
		ring[i].undone = i < place ? goes_back || ring[i].undone : goes_back && ring[i].undone;
		*(i == place ? &note->current : &note->previous[(i + count - place) % count - 1]) = ring[i];
	}
	if (goes_back && !follows_another && strcmp(ring[0].content, note->current.content) != 0)
		memcpy(note->rolled_back, ring[0].content, sizeof(note->rolled_back));
	if (strcmp(note->rolled_back, note->current.content) == 0)
		note->rolled_back[0] = '\0';
	feed->change.place = place;
	return add_history(feed, slice_of(""), err);
}

static int plan_rollback(struct feed_change *feed, struct error *err)
{
	if (check_base(feed, err) < 0)
		return -1;
	if (!feed->note.previous_count || !feed->note.previous[0].id || feed->note.previous[0].undone)
		return error_set(err,
				 "list %s has no previous version to roll back to; "
				 "load the entries that it should have, or delete it with `bloomgate drop`",
				 feed->name);
	return turn_to(feed, 1, err);
}

static int plan_undo(struct feed_change *feed, struct error *err)
{
	struct feed_note *note = &feed->note;
	uintmax_t wanted = feed->record->after, undone = feed->record->undoes;

	if (note->current.id == wanted)
		return error_code(err, EBUSY, "the feed of list %s is already as it was before change %ju", feed->name,
				  undone);
	for (size_t i = 0; i < note->previous_count; i++)
		if (note->previous[i].id == wanted)
			return turn_to(feed, i + 1, err);
	if (wanted)
		return error_code(
			err, EBUSY,
			"the version that list %s had before change %ju is no longer kept; load its file again",
			feed->name, undone);
	/* Before a first load there was nothing, and a version without runs stands for that. */
	feed->change.step = BULK_PUBLISH;
	memcpy(note->rolled_back, note->current.content, sizeof(note->rolled_back));
	make_previous(note);
	for (size_t i = 0; i < note->previous_count; i++)
		note->previous[i].undone = true;
	note->current = (struct feed_version){ .rate = note->current.rate };
	return add_history(feed, slice_of(""), err);
}

static int plan_free_previous(struct feed_change *feed, struct error *err)
{
	feed->note.previous_count = 0;
	return check_base(feed, err);
}

static const struct step {
	const char *name;
	enum bulk_step bulk_step;
	int (*plan)(struct feed_change *feed, struct error *err);
} steps[] = {
	{ "load", BULK_PUBLISH, plan_publish },
	{ "append", BULK_PUBLISH, plan_publish },
	{ "delete", BULK_PUBLISH, plan_publish },
	{ "rollback", BULK_RETURN, plan_rollback },
	{ "free-previous", BULK_FREE_PREVIOUS, plan_free_previous },
	{ "annotate", BULK_ANNOTATE, take_update },
};

static int commit(struct feed_change *feed, const struct view *view, struct error *err)
{
	AUTO(buf_free) struct buf note = { 0 };

	/* Without a feed there is nothing to annotate or to free. */
	if (!feed->note.current.id && !feed->list->generation)
		return 0;
	feed_note_encode(&note, &feed->note);
	feed->change.note = buf_slice(&note);
	if (buf_check(&note, err) < 0 ||
	    (feed->change.step == BULK_PUBLISH && list_remember(view, feed->list, err) < 0))
		return -1;
	return store_change_bulk(view->store, &feed->change, err);
}

static int log_change(const struct feed_change *feed, struct transaction *transaction, struct error *err)
{
	const json_t *changed = json_object_get(feed->parameters, "changed");
	bool whole = !changed || strcmp(feed->step, "load") == 0;
	struct change_record *record = feed->record;

	record->kind = CHANGE_FEED;
	record->before = json_get_count(last_step(&feed->note), "before");
	record->after = feed->note.current.id;
	record->entries = whole ? feed->note.current.entries : (uint64_t)json_integer_value(changed);
	transaction->stands = true;
	return transaction_note(transaction, record, feed->name, err);
}

static int describe(const struct feed_change *feed, struct error *err)
{
	const struct feed_version *version = &feed->note.current;
	json_t *fields =
		json_pack("{s:s, s:I, s:s, s:s}", "list", feed->name, "entries", (json_int_t)version->entries, "action",
			  action_name(feed->list->settings.action), "loaded", format_moment(version->loaded_at).text);

	return json_merge(feed->request->reply, fields, err);
}

static int apply(struct transaction *transaction, const struct request *request, const struct step *step,
		 const struct list *list, struct change_record *record, struct error *err)
{
	AUTO(json_decrefp) json_t *history = list->note.history ? json_copy(list->note.history) : json_array();
	struct feed_change feed = { request,
				    request->parameters,
				    list->settings.name,
				    step->name,
				    list,
				    record,
				    list->note,
				    { list->settings.name, step->bulk_step, list->generation } };
	/* The receipt follows the manifest's edit, so after a crash between the two the note shows what was done. */
	bool done = request->caller.once && json_says(last_step(&list->note), "once", request->caller.once);

	if (!(feed.note.history = history))
		return error_no_memory(err);
	if (!done && (step->plan(&feed, err) < 0 || commit(&feed, transaction->view, err) < 0))
		return -1;
	if (step->bulk_step <= BULK_RETURN && log_change(&feed, transaction, err) < 0)
		return -1;
	return record->undoes ? 0 : describe(&feed, err);
}

int feed_return(struct transaction *transaction, struct request *request, const struct list *list,
		struct change_record *change, struct error *err)
{
	return apply(transaction, request, &(struct step){ "rollback", BULK_RETURN, plan_undo }, list, change, err);
}

static int plan(void *context, struct transaction *transaction, struct error *err)
{
	const struct request *request = context;
	const struct view *view = transaction->view;
	const char *name = request_string(request, "list"), *remembered;
	const struct step *step = steps;
	struct list list;

	while (strcmp(step->name, request_string(request, "step")) != 0)
		if (++step == steps + COUNT_OF(steps))
			return error_code(err, EINVAL, "bad request: unknown `step`");

	struct change_record record = transaction_begin(transaction, step->name, slice_of(request->caller.name),
							request_text(request, "source"));

	if (catalog_finish_drops(view->store, err) < 0 ||
	    section_check(view, name, json_object_get(request->parameters, "section"), &remembered, err) < 0 ||
	    list_choose(view, name, request_string(request, "action"), request_string(request, "check"), &list, err) <
		    0)
		return -1;
	list.settings.remembered = remembered ? (char *)remembered : list.settings.remembered;
	return apply(transaction, request, step, &list, &record, err);
}

static int run_feed(struct request *request, struct error *err)
{
	return transaction_alone(request, plan, request, err);
}

/* Publishes a staged run, rolls back, frees the previous version or notes an update. */
const struct request_type feed_request = {
	"feed",
	RIGHT_OWNER,
	COST_CHANGE,
	RESULT_OBJECT,
	PARAMETERS({ "list", TYPE_LIST, .required = true }, { "step", TYPE_TEXT, .required = true },
		   { "base", TYPE_COUNT }, { "base_content" }, { "staging" }, { "keep_runs", TYPE_COUNT },
		   { "allows", TYPE_FLAG }, { "version", TYPE_OBJECT }, { "source" }, { "update", TYPE_OBJECT },
		   { "section", TYPE_OBJECT }, { "action" }, { "check" }, { "changed", TYPE_COUNT }),
	run_feed,
};
