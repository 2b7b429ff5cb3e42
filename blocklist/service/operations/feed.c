#include "blocklist/service/operations/feed.h"

#include "blocklist/service/core/request.h"
#include "blocklist/service/core/section.h"
#include "blocklist/service/core/transaction.h"
#include "blocklist/state/lists/catalog.h"
#include "store/common/unique.h"

#define UPDATE_BYTES_MAX (16 * KIB)
/* A byte of a source that is not UTF-8 has become three. */
#define SOURCE_BYTES_MAX (3 * FEED_SOURCE_MAX)

/* A request, and the feed that it comes to. */
struct feed_change {
	struct db *db;
	const char *author;
	json_t *parameters; /* of the request */
	const char *name, *step;
	const struct list *list; /* all zeros but the settings if it has no feed */
	struct feed_note note; /* owns `history`, and borrows `update` */
	struct bulk_change change;
	bool is_part; /* of a change that the caller logs */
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

static int add_history(struct feed_change *feed, struct slice source, struct error *err)
{
	const struct feed_version *version = &feed->note.current;
	json_t *record =
		json_pack("{s:I, s:s, s:o, s:o, s:I, s:s}", "time", (json_int_t)env_now(db_env(feed->db)), "step",
			  feed->step, "source", json_text(source), "author", json_text(slice_of(feed->author)),
			  "entries", (json_int_t)version->entries, "checksum", version->checksum);

	if (json_array_append_new(feed->note.history, record) < 0)
		return error_no_memory(err);
	while (json_array_size(feed->note.history) > FEED_HISTORY_MAX)
		json_array_remove(feed->note.history, 0);
	return 0;
}

static int take_version(struct feed_change *feed, json_t *object, struct error *err)
{
	struct feed_note *note = &feed->note;

	memmove(note->earlier + 1, note->earlier, sizeof(note->earlier) - sizeof(note->earlier[0]));
	note->earlier[0] = note->previous;
	note->previous = note->current;
	note->allows = list_allows(feed->list);
	if (feed_version_from_json(object, &note->current, err) < 0)
		return error_code(err, EINVAL, "bad `version`: %s", err->text);
	if (unique_number(&note->current.id, err) < 0)
		return -1;
	/* JSON's integers are signed, and 0 stands for no feed. */
	note->current.id = note->current.id >> 1 | 1;
	note->current.loaded_at = env_now(db_env(feed->db));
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

static int plan_rollback(struct feed_change *feed, struct error *err)
{
	struct feed_note *note = &feed->note;

	if (check_base(feed, err) < 0)
		return -1;
	if (!feed->list->has_previous || !note->previous.id)
		return error_set(err,
				 "list %s has no previous version to roll back to; "
				 "load the entries that it should have, or delete it with `bloomgate drop`",
				 feed->name);
	/* Of rollbacks in a row, the first undoes what the source still offers. */
	bool follows_another =
		note->rolled_back[0] &&
		json_says(json_array_get(note->history, json_array_size(note->history) - 1), "step", "rollback");

	if (!follows_another && strcmp(note->current.content, note->previous.content) != 0)
		memcpy(note->rolled_back, note->current.content, sizeof(note->rolled_back));
	note->current = note->previous;
	note->previous = note->earlier[0];
	memmove(note->earlier, note->earlier + 1, sizeof(note->earlier) - sizeof(note->earlier[0]));
	note->earlier[COUNT_OF(note->earlier) - 1] = (struct feed_version){ 0 };
	return add_history(feed, slice_of(""), err);
}

static int plan_free_previous(struct feed_change *feed, struct error *err)
{
	feed->note.previous = (struct feed_version){ 0 };
	memset(feed->note.earlier, 0, sizeof(feed->note.earlier));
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
	{ "rollback", BULK_ROLLBACK, plan_rollback },
	{ "free-previous", BULK_FREE_PREVIOUS, plan_free_previous },
	{ "annotate", BULK_ANNOTATE, take_update },
};

static int commit(struct feed_change *feed, struct error *err)
{
	AUTO(buf_free) struct buf note = { 0 };

	/* Without a feed there is nothing to annotate or to free. */
	if (!feed->note.current.id)
		return 0;
	feed_note_encode(&note, &feed->note);
	feed->change.note = buf_slice(&note);
	return buf_check(&note, err) < 0 ? -1 : store_change_bulk(db_store(feed->db), &feed->change, err);
}

/* A rollback is final, since the store deletes the version that it leaves. */
static void log_change(const struct feed_change *feed, const struct view *view)
{
	const json_t *changed = json_object_get(feed->parameters, "changed");
	bool whole = !changed || strcmp(feed->step, "load") == 0;

	transaction_note(view,
			 (struct change_record){
				 .entries = whole ? feed->note.current.entries : (uint64_t)json_integer_value(changed),
				 .before = feed->list->note.current.id,
				 .after = feed->note.current.id,
				 .kind = feed->change.step == BULK_PUBLISH ? CHANGE_FEED : CHANGE_FINAL,
				 .command = slice_of(feed->step),
				 .list = slice_of(feed->name),
				 .author = slice_of(feed->author),
				 .reason = json_get_text(feed->parameters, "source"),
			 });
}

static int describe(const struct feed_change *feed, json_t *reply, struct error *err)
{
	const struct feed_version *version = &feed->note.current;
	json_t *fields =
		json_pack("{s:s, s:I, s:s, s:s}", "list", feed->name, "entries", (json_int_t)version->entries, "action",
			  action_name(feed->list->settings.action), "loaded", format_moment(version->loaded_at).text);

	return json_merge(reply, fields, err);
}

static int apply(struct feed_change feed, const struct step *step, const struct view *view, json_t *reply,
		 struct error *err)
{
	bool publishes = step->bulk_step == BULK_PUBLISH;
	struct list list;
	int result = -1;

	if (section_check(view, feed.name, json_object_get(feed.parameters, "section"), err) < 0 ||
	    list_choose(view, feed.name, json_get_string(feed.parameters, "action"),
			json_get_string(feed.parameters, "check"), &list, err) < 0)
		return -1;
	feed.list = &list;
	feed.note = feed.list->note;
	feed.note.history = feed.note.history ? json_copy(feed.note.history) : json_array();
	feed.change = (struct bulk_change){ .family = feed.name,
					    .step = step->bulk_step,
					    .generation = feed.list->generation };
	if (!feed.note.history)
		return error_no_memory(err);
	if (step->plan(&feed, err) == 0 && describe(&feed, reply, err) == 0 &&
	    (!publishes || list_remember(view, &list, err) == 0))
		result = commit(&feed, err);
	if (result == 0 && !feed.is_part && (publishes || step->bulk_step == BULK_ROLLBACK))
		log_change(&feed, view);
	json_decref(feed.note.history);
	return result;
}

static const struct step *find_step(struct slice name)
{
	for (size_t i = 0; i < COUNT_OF(steps); i++)
		if (slice_equal(name, slice_of(steps[i].name)))
			return &steps[i];
	return NULL;
}

int feed_find_version(struct store *store, const struct list *list, uint64_t id, struct error *err)
{
	struct bulk_family *feeds = NULL;
	size_t count = 0, kept = 0;

	if (store_list_bulk(store, &feeds, &count, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		if (strcmp(feeds[i].name, list->settings.name) == 0)
			kept = feeds[i].previous_count;
	bulk_families_free(&feeds, count);
	for (size_t back = 1; back <= kept && back <= FEED_EARLIER_MAX + 1; back++)
		if ((back == 1 ? &list->note.previous : &list->note.earlier[back - 2])->id == id)
			return (int)back;
	return 0;
}

static int step_back(struct db *db, const char *name, bool to_nothing, struct change_record *change, struct error *err)
{
	AUTO(view_release) struct view *view = db_view(db);
	const struct list list = view_find_or_default(view, name);
	AUTO(json_decrefp) json_t *request = json_pack("{sI}", "base", (json_int_t)list.note.current.id);
	AUTO(json_decrefp) json_t *reply = json_object();
	char author[LISTING_NAME_MAX + 1];

	change->entries = to_nothing ? list.note.current.entries : list.note.previous.entries;
	if (to_nothing)
		return store_change_bulk(view->store, &(struct bulk_change){ name, BULK_DROP, list.generation }, err);
	slice_copy(change->author, author, sizeof(author));
	return apply((struct feed_change){ db, author, request, name, "rollback", .is_part = true },
		     find_step(slice_of("rollback")), view, reply, err);
}

int feed_go_back(struct db *db, const char *list, size_t versions, struct change_record *change, struct error *err)
{
	for (size_t step = 0; step < versions || !step; step++)
		if ((step && db_refresh(db, err) < 0) || step_back(db, list, !versions, change, err) < 0)
			return -1;

	AUTO(view_release) struct view *view = db_view(db);

	change->kind = CHANGE_FINAL;
	change->list = slice_of(list);
	change->id = transaction_note(view, *change);
	return 0;
}

static int run_feed(struct request *request, struct error *err)
{
	struct slice name = request_text(request, "list");
	const struct step *step = find_step(request_text(request, "step"));

	if (!step)
		return error_code(err, EINVAL, "bad request: unknown `step`");

	struct feed_change feed = { request->service->db, request->caller.name, request->parameters, name.data,
				    step->name };
	struct view *view = db_begin_change(request->service->db);
	int result = catalog_finish_drops(db_store(request->service->db), err) < 0
			     ? -1
			     : apply(feed, step, view, request->reply, err);

	return db_end_change(request->service->db, &view, result, err);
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
