#include "tools/loader/export_text.h"

#include <stdlib.h>

#include "base/units.h"
#include "base/words.h"
#include "blocklist/state/lists/contents.h"
#include "blocklist/verdict/reply.h"

#define FLUSH_BYTES (256 * KIB)

struct job;

struct text_format {
	const char *name, *heading;
	/* Appends the entry's line. Returns NULL, or what the format cannot say. */
	const char *(*write)(struct job *job, const struct entry *entry, const struct feed_text_item *said);
};

struct job {
	const struct list *list;
	const struct text_format *format;
	int (*write)(struct slice bytes, struct error *err); /* NULL for a trial */
	struct buf out, spelling;
};

static bool reads_back(const struct job *job, struct slice text, const struct entry *entry)
{
	struct entry read;

	return !entry_parse_for(text, role_type(job->list->settings.roles)->kinds, &read) &&
	       slice_equal(entry_slice(&read), entry_slice(entry));
}

/* Leaves in `spelling` a spelling that starts with none of those characters, if the entry has one. */
static bool spell(struct job *job, const struct entry *entry, const char *bad_starts)
{
	buf_clear(&job->spelling);
	if (!ascii_is_among(entry->text[0], bad_starts)) {
		buf_append_slice(&job->spelling, entry_slice(entry));
		return true;
	}
	buf_printf(&job->spelling, entry->kind == ENTRY_AT_DOMAIN ? "*%s" : "<%s>", entry->text);
	return reads_back(job, buf_slice(&job->spelling), entry);
}

/* What neither a plain list nor a table can say. */
static const char *check_plain(const struct job *job, const struct entry *entry, const struct feed_text_item *said)
{
	if (said->rule.len && !slice_is_word(said->rule, said->state == KEY_LISTED ? "REJECT" : "DUNNO"))
		return "it has an action of its own; try --format access";
	if ((entry->kind & ENTRY_PATTERNS) && said->state == KEY_EXCEPTED)
		return "what an excepted pattern spares depends on its place among the others";
	return NULL;
}

static const char *write_plain(struct job *job, const struct entry *entry, const struct feed_text_item *said)
{
	if (!spell(job, entry, entry->kind & ENTRY_PATTERNS ? "!#;" : "!#;/"))
		return "it would be read as a comment or an exception";
	buf_printf(&job->out, "%s%s\n", said->state == KEY_EXCEPTED ? "!" : "", buf_string(&job->spelling));
	return check_plain(job, entry, said);
}

static const char *write_csv(struct job *job, const struct entry *entry, const struct feed_text_item *said)
{
	if (strchr(entry->text, '"'))
		return "a cell with quotes in it would not be read back; try --format plain";
	if (!spell(job, entry, "=+-@'!#;"))
		return "a spreadsheet would take it for a formula; try --format plain";

	const char *text = buf_string(&job->spelling);
	const char *quote = strpbrk(text, ",;|\t ") ? "\"" : "";

	buf_printf(&job->out, "%s%s%s%s\r\n", quote, said->state == KEY_EXCEPTED ? "!" : "", text, quote);
	return check_plain(job, entry, said);
}

/* An access map knows hosts, and IPv4 networks that end at a dot. */
static const char *write_network(struct job *job, struct slice text)
{
	struct slice address = before_first(text, '/');
	long prefix = address.len < text.len ? strtol(address.data + address.len + 1, NULL, 10) : -1;

	if (prefix >= 0 && (has_char(address, ':') || prefix % 8 || !prefix))
		return "such a network needs a cidr table; try --format plain";
	for (; prefix > 0 && prefix < 32; prefix += 8)
		address.len -= after_last(address, '.').len + 1;
	buf_append_slice(&job->out, unquote(address));
	return NULL;
}

static void write_action(struct job *job, const struct feed_text_item *said)
{
	static const char *const words[] = {
		[ACTION_REJECT] = "REJECT",   [ACTION_MAP] = "REJECT",      [ACTION_TEMPFAIL] = "DEFER",
		[ACTION_DISCARD] = "DISCARD", [ACTION_QUARANTINE] = "HOLD", [ACTION_LOG] = "WARN",
		[ACTION_ALLOW] = "OK",
	};
	const struct list_config *settings = &job->list->settings;
	bool refuses = settings->action == ACTION_REJECT || settings->action == ACTION_TEMPFAIL;

	if (said->rule.len)
		buf_printf(&job->out, "\t%.*s\n", SLICE_ARGS(said->rule));
	else if (said->state == KEY_EXCEPTED)
		buf_append_string(&job->out, "\tDUNNO\n");
	else if (settings->action == ACTION_TAG)
		buf_printf(&job->out, "\tPREPEND %s: list=%s\n", TAG_HEADER, settings->name);
	else if (refuses && settings->message)
		buf_printf(&job->out, "\t%s %s\n", words[settings->action], settings->message);
	else
		buf_printf(&job->out, "\t%s\n", words[settings->action]);
}

static const char *write_access(struct job *job, const struct entry *entry, const struct feed_text_item *said)
{
	const char *cause = NULL;

	if (entry->kind & (ENTRY_PATTERNS | ENTRY_ANY))
		return "an access map has no patterns; try --format plain";
	if (entry->kind == ENTRY_AT_DOMAIN)
		return "in an access map, a domain comes with its subdomains; try --format plain";
	if (entry->kind == ENTRY_SUBDOMAINS && strchr(entry->text + 1, '.'))
		return "in an access map, subdomains come with their domain; try --format plain";
	if (strpbrk(entry->text, " \t") || ascii_is_among(entry->text[0], "#!/"))
		return "an access map cannot spell it; try --format plain";
	if (entry->kind == ENTRY_NETWORK)
		cause = write_network(job, entry_slice(entry));
	else /* To an MTA, a single label stands for everything under it. */
		buf_append_slice(&job->out, slice_skip(entry_slice(entry), entry->kind == ENTRY_SUBDOMAINS));
	write_action(job, said);
	return cause;
}

static const struct text_format formats[] = {
	{ "plain", "", write_plain },
	{ "csv", "entry\r\n", write_csv },
	{ "access", "", write_access },
};

static int flush(struct job *job, struct error *err)
{
	if (buf_check(&job->out, err) < 0 || buf_check(&job->spelling, err) < 0 ||
	    (job->write && job->write(buf_slice(&job->out), err) < 0))
		return -1;
	buf_clear(&job->out);
	return 0;
}

static int write_item(void *context, const struct list_item *item, struct error *err)
{
	struct job *job = context;
	const struct feed_text_item *said = &item->said;
	const char *cause = "only the table that it came from can hold it";
	struct entry entry;

	if (said->state == KEY_ABSENT)
		return 1;
	if (!said->is_conditional && !entry_parse_for(said->entry, role_type(job->list->settings.roles)->kinds, &entry))
		cause = job->format->write(job, &entry, said);
	if (cause)
		return error_set(err, "--format %s cannot say what the entry '%.*s' of list %s means: %s",
				 job->format->name, (int)smaller(said->entry.len, 200), said->entry.data,
				 job->list->settings.name, cause);
	return job->out.len < FLUSH_BYTES || flush(job, err) == 0 ? 1 : -1;
}

static int write_list(struct job job, const struct view *view, struct error *err)
{
	/* To a list of hosts or logins, a heading would be one more name. */
	if (role_is(job.list->settings.roles, TRAIT_ADDRESS))
		buf_append_string(&job.out, job.format->heading);

	int result =
		list_items_each(view, job.list, slice_of(""), false, write_item, &job, err) < 0 ? -1 : flush(&job, err);

	buf_free(&job.out);
	buf_free(&job.spelling);
	return result;
}

int export_text(const struct view *view, const struct list *list, const char *format,
		int (*write)(struct slice bytes, struct error *err), struct error *err)
{
	const struct text_format *chosen = formats;
	uint64_t missing;

	while (chosen < formats + COUNT_OF(formats) && strcmp(chosen->name, format) != 0)
		chosen++;
	if (chosen == formats + COUNT_OF(formats))
		return error_code(err, EINVAL, "--format: there is no format '%s'; give plain, csv or access", format);
	if (feed_text_missing(view, list, &missing, err) < 0)
		return -1;
	if (missing)
		return error_set(
			err,
			"%s of the entries of list %s %s no text, only a digest; load it again with --text yes, or "
			"leave out --format",
			format_count(missing).text, list->settings.name, missing == 1 ? "has" : "have");
	if (write_list((struct job){ list, chosen }, view, err) < 0)
		return -1;
	return write_list((struct job){ list, chosen, write }, view, err);
}
