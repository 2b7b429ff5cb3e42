#include "blocklist/fleet/redis.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "blocklist/state/hosts.h"
#include "blocklist/state/shared.h"

#define CHANGES "bloomgate:changes"
#define NEWEST "bloomgate:newest"
#define HOSTS "bloomgate:hosts"
#define FRESH "bloomgate:fresh"
#define SHARED "bloomgate:shared"
#define ERASURES "bloomgate:erasures"

/* A value of NEWEST or SHARED starts with its record's clock and host in hex, so that the server can compare them. */
#define STAMP_LEN 32
#define APPEND "redis.call('XADD', KEYS[1], 'MAXLEN', '~', 100000, '*', "
#define NOW "local time = redis.call('TIME') local now = time[1] * 1000 + math.floor(time[2] / 1000) "

/* Lua compares strings by the server's locale, in which "aa" may sort after "z". Its numbers hold 32 bits exactly. */
#define PRECEDES \
	"local function precedes(a, b) " \
	"  for at = 1, 25, 8 do " \
	"    local x, y = tonumber(a:sub(at, at + 7), 16) or -1, tonumber(b:sub(at, at + 7), 16) " \
	"    if x ~= y then return x < y end " \
	"  end " \
	"  return false " \
	"end "

static const char offer_script[] =
	PRECEDES "local mode, absent = ARGV[1], {} "
		 "for i = 2, #ARGV, 2 do "
		 "  local old, new = redis.call('HGET', KEYS[2], ARGV[i]), ARGV[i + 1] "
		 "  if mode == 'withdraw' then "
		 "    if old and old:sub(1, 32) == new:sub(1, 32) then redis.call('HDEL', KEYS[2], ARGV[i]) end "
		 "  elseif mode == 'reword' then "
		 "    if old and old:sub(1, 32) == new:sub(1, 32) then redis.call('HSET', KEYS[2], ARGV[i], new) end "
		 "  elseif mode == 'if known' and not old then "
		 "    absent[#absent + 1] = new:sub(33) "
		 "  else "
		 "    local newer = not old or precedes(old, new) "
		 "    if newer or mode == 'always' or mode == 'fresh' then " APPEND "'change', new:sub(33)) end "
		 "    if newer then redis.call('HSET', KEYS[2], ARGV[i], new) end "
		 "    if mode == 'fresh' then "
		 "      redis.call('XADD', KEYS[3], 'MAXLEN', '~', 2000, '*', 'change', new:sub(33)) "
		 "    end "
		 "  end "
		 "end "
		 "return absent";

/* XADD does the trimming, so that the documented ACL needs no XTRIM. */
static const char trim_script[] =
	"for _, key in ipairs(KEYS) do redis.call('XADD', key, ARGV[1], ARGV[2], '*', 'join', '') end";

/* Its arguments are a time, and then digests and times. Older erasures are forgotten. */
static const char erasures_script[] =
	"for i = 2, #ARGV, 2 do "
	"  if (tonumber(redis.call('HGET', KEYS[1], ARGV[i])) or 0) < tonumber(ARGV[i + 1]) then "
	"    redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) "
	"  end "
	"end "
	"local all = redis.call('HGETALL', KEYS[1]) "
	"for i = 1, #all, 2 do "
	"  if (tonumber(all[i + 1]) or 0) < tonumber(ARGV[1]) then redis.call('HDEL', KEYS[1], all[i]) end "
	"end "
	"return redis.call('HGETALL', KEYS[1])";

/*
 * The empty field of NEWEST shows that the hash has not been lost since. Whoever puts it back hides the loss from the
 * other hosts, so it cuts the stream too: they then lose their places, and offer all that they have.
 */
static const char join_script[] = "if redis.call('HSET', KEYS[2], '', '') == 1 then "
				  "  return redis.call('XADD', KEYS[1], 'MAXLEN', 1, '*', 'join', '') "
				  "end "
				  "return " APPEND "'join', '')";

static const char post_script[] = NOW "redis.call('HSET', KEYS[1], ARGV[1], string.format('%d ', now) .. ARGV[2]) "
				      "return redis.call('HEXISTS', KEYS[2], '') + "
				      "2 * redis.call('HEXISTS', KEYS[3], '" SHARED_HOST "' .. ARGV[1])";

/* A host that has been silent for 30 days loses its card. */
static const char cards_script[] =
	NOW "local all, cards = redis.call('HGETALL', KEYS[1]), {} "
	    "for i = 1, #all, 2 do "
	    "  local posted, card = all[i + 1]:match('^(%d+) (.*)') "
	    "  if posted and now - posted < 30 * 86400000 then cards[#cards + 1] = { all[i], now - posted, card } "
	    "  else redis.call('HDEL', KEYS[1], all[i]) end "
	    "end "
	    "return cards";

static const char lag_script[] =
	NOW "for _, entry in ipairs(redis.call('XRANGE', KEYS[1], '(' .. ARGV[1], '+', 'COUNT', 100)) do "
	    "  if entry[2][1] ~= 'join' then return now - entry[1]:match('%d+') end "
	    "end "
	    "return 0";

static void page_clear(struct redis_page *page)
{
	freeReplyObject(page->reply);
	page->reply = NULL;
	page->count = 0;
}

void redis_page_free(struct redis_page *page)
{
	page_clear(page);
	free(page->records);
	*page = (struct redis_page){ 0 };
}

static int page_add(struct redis_page *page, struct slice record, struct error *err)
{
	if (array_reserve(&page->records, &page->capacity, page->count + 1, sizeof(record), err) < 0)
		return -1;
	page->records[page->count++] = record;
	return 0;
}

/* The words of a command that may be long, each written with encode_slice(). */
struct command_words {
	struct buf spelt, scratch;
};

static void command_words_free(struct command_words *words)
{
	buf_free(&words->spelt);
	buf_free(&words->scratch);
}

static void add_words(struct command_words *words, const struct slice *more, size_t count)
{
	for (size_t i = 0; i < count; i++)
		encode_slice(&words->spelt, more[i]);
}

static int call_words(struct link *link, const struct command_words *words, redisReply **reply_r, struct error *err)
{
	AUTO(redis_page_free) struct redis_page list = { 0 };
	int result = buf_check(&words->spelt, err);

	for (struct decoder in = { buf_slice(&words->spelt) }; result == 0 && in.rest.len;)
		result = page_add(&list, decode_slice(&in), err);
	return result < 0 ? -1 : link_call(link, list.records, list.count, reply_r, err);
}

/* Adds the listing's field and value. */
static int spell_offer(void *context, const struct listing *given, struct error *err)
{
	struct command_words *words = context;
	struct buf *scratch = &words->scratch;
	struct listing listing = *given;

	listing.from_fleet = false;
	buf_clear(scratch);
	listing_row(scratch, &listing);

	size_t field_len = scratch->len;

	buf_printf(scratch, "%016" PRIx64 "%016" PRIx64, listing.clock, listing.host);
	listing_encode(scratch, &listing);
	if (buf_check(scratch, err) < 0)
		return -1;
	scratch->data[listing.list.len] = ' ';
	encode_slice(&words->spelt, slice_make(scratch->data, field_len));
	encode_slice(&words->spelt, slice_skip(buf_slice(scratch), field_len));
	return 1;
}

static const char *const modes[] = { "if newer", "if known", "always", "fresh", "withdraw", "reword" };

int redis_offer(struct link *link, const struct listing_array *listing_array, enum offer offer,
		struct listing_array *absent, struct error *err)
{
	AUTO(command_words_free) struct command_words words = { 0 };
	AUTO(redis_page_free) struct redis_page answer = { 0 };
	struct listing listing;

	if (!listing_array->count)
		return 0;
	add_words(&words, WORDS("EVAL", offer_script, "3", CHANGES, NEWEST, FRESH, modes[offer]));
	if (listing_array_each(listing_array, spell_offer, &words, err) < 0 ||
	    call_words(link, &words, &answer.reply, err) < 0)
		return -1;
	for (size_t i = 0; absent && i < reply_count(answer.reply); i++)
		if (listing_decode(reply_text(reply_at(answer.reply, i)), &listing, err) < 0 ||
		    listing_array_add(absent, &listing, err) < 0)
			return -1;
	return 0;
}

int redis_offer_shared(struct link *link, const json_t *records, enum offer offer, struct error *err)
{
	AUTO(command_words_free) struct command_words words = { 0 };
	const json_t *record;
	size_t i;

	if (!json_array_size(records))
		return 0;
	add_words(&words, WORDS("EVAL", offer_script, "2", CHANGES, SHARED, modes[offer]));
	json_array_foreach(records, i, record) {
		buf_clear(&words.scratch);
		buf_printf(&words.scratch, "%016" PRIx64 "%s", json_get_count(record, "clock"),
			   json_get_text(record, "host").data);
		json_append_line(&words.scratch, record);
		if (buf_check(&words.scratch, err) < 0)
			return -1;
		add_words(&words, (struct slice[]){ json_get_text(record, "key"), buf_slice(&words.scratch) }, 2);
	}
	return call_words(link, &words, NULL, err);
}

int redis_trim(struct link *link, uint64_t before, struct error *err)
{
	char id[24] = "1";

	if (before)
		snprintf(id, sizeof(id), "%" PRIu64, before / MILLISECOND);
	return link_call(link, WORDS("EVAL", trim_script, "2", CHANGES, FRESH, before ? "MINID" : "MAXLEN", id), NULL,
			 err);
}

int redis_share_erasures(struct link *link, json_t *own, uint64_t forget_before, json_t **all_r, struct error *err)
{
	AUTO(command_words_free) struct command_words words = { 0 };
	AUTO(redis_page_free) struct redis_page answer = { 0 };
	const char *digest;
	const json_t *time;
	char number[24];

	snprintf(number, sizeof(number), "%" PRIu64, forget_before);
	add_words(&words, WORDS("EVAL", erasures_script, "1", ERASURES, number));
	json_object_foreach(own, digest, time) {
		snprintf(number, sizeof(number), "%lld", json_integer_value(time));
		add_words(&words, WORDS(digest, number));
	}
	if (call_words(link, &words, &answer.reply, err) < 0)
		return -1;
	*all_r = json_object();
	for (size_t i = 0; i + 1 < reply_count(answer.reply); i += 2)
		json_object_set_new(*all_r, reply_text(reply_at(answer.reply, i)).data,
				    json_integer(strtoll(reply_text(reply_at(answer.reply, i + 1)).data, NULL, 10)));
	return *all_r ? 0 : error_no_memory(err);
}

int redis_time(struct link *link, uint64_t *time_r, struct error *err)
{
	AUTO(redis_page_free) struct redis_page answer = { 0 };

	if (link_call(link, WORDS("TIME"), &answer.reply, err) < 0)
		return -1;
	*time_r = strtoull(reply_text(reply_at(answer.reply, 0)).data, NULL, 10) * SECOND;
	return 0;
}

static int take_place(const redisReply *id, struct place *place_r, struct error *err)
{
	if (!reply_text(id).len || !slice_copy(reply_text(id), place_r->id, sizeof(place_r->id)))
		return error_set(err, "the server's reply is not understood; Redis 7 or Valkey is needed");
	return 0;
}

int redis_join(struct link *link, struct place *place_r, struct error *err)
{
	redisReply *reply = NULL;
	int result = link_call(link, WORDS("EVAL", join_script, "2", CHANGES, NEWEST), &reply, err) < 0
			     ? -1
			     : take_place(reply, place_r, err);

	freeReplyObject(reply);
	return result;
}

static int read_hash(struct link *link, const char *key, struct place *cursor, struct redis_page *page,
		     struct error *err)
{
	page_clear(page);
	if (link_call(link, WORDS("HSCAN", key, cursor->id, "COUNT", "1000"), &page->reply, err) < 0)
		return -1;

	const redisReply *pairs = reply_at(page->reply, 1);

	for (size_t i = 0; i < reply_count(pairs); i += 2) {
		struct slice value = reply_text(reply_at(pairs, i + 1));

		if (reply_text(reply_at(pairs, i)).len &&
		    page_add(page, slice_skip(value, value.len < STAMP_LEN ? value.len : STAMP_LEN), err) < 0)
			return -1;
	}
	return take_place(reply_at(page->reply, 0), cursor, err);
}

int redis_read_newest(struct link *link, struct place *cursor, struct redis_page *page, struct error *err)
{
	return read_hash(link, NEWEST, cursor, page, err);
}

int redis_read_shared(struct link *link, struct place *cursor, struct redis_page *page, struct error *err)
{
	return read_hash(link, SHARED, cursor, page, err);
}

/* Takes the stream entries of the page's reply from that one on, and moves the place past them. */
static int take_entries(struct redis_page *page, size_t first, struct place *place, struct error *err)
{
	for (size_t i = first; i < reply_count(page->reply); i++) {
		const redisReply *entry = reply_at(page->reply, i), *fields = reply_at(entry, 1);
		struct slice kind = reply_text(reply_at(fields, 0));
		struct slice record = slice_is_word(kind, "change") ? reply_text(reply_at(fields, 1)) : slice_of("");

		if (take_place(reply_at(entry, 0), place, err) < 0 ||
		    (!slice_is_word(kind, "join") && page_add(page, record, err) < 0))
			return -1;
	}
	return 0;
}

int redis_read_fresh(struct link *link, struct place *place, struct redis_page *page, struct error *err)
{
	char after[1 + sizeof(place->id)];

	page_clear(page);
	snprintf(after, sizeof(after), "(%s", place->id);
	if (link_call(link, WORDS("XRANGE", FRESH, after, "+", "COUNT", "1000"), &page->reply, err) < 0)
		return -1;
	return take_entries(page, 0, place, err);
}

int redis_read_changes(struct link *link, struct place *place, struct redis_page *page, struct error *err)
{
	page_clear(page);
	/* The range starts at the entry last applied. While that is there, nothing after it has been lost. */
	if (link_call(link, WORDS("XRANGE", CHANGES, place->id, "+", "COUNT", "1000"), &page->reply, err) < 0)
		return -1;
	if (!slice_equal(reply_text(reply_at(reply_at(page->reply, 0), 0)), slice_of(place->id)))
		return REDIS_PLACE_GONE;

	size_t count = reply_count(page->reply);

	if (take_entries(page, 1, place, err) < 0)
		return -1;
	return count == 1 ? REDIS_NOTHING : count < REDIS_BATCH ? REDIS_SOME : REDIS_MORE;
}

int redis_watch(struct link *link, const struct place *place, struct error *err)
{
	return link_send(link, WORDS("XREAD", "COUNT", "1", "BLOCK", "1000", "STREAMS", CHANGES, place->id), err);
}

int redis_post_card(struct link *link, uint64_t host, const json_t *card, struct error *err)
{
	const struct formatted id = host_id_format(host);
	char *text = json_dumps(card, JSON_COMPACT);
	uint64_t intact = 0;

	if (!text)
		return error_no_memory(err);

	int result = link_call_for_number(link, WORDS("EVAL", post_script, "3", HOSTS, NEWEST, SHARED, id.text, text),
					  &intact, err);

	free(text);
	return result < 0 ? -1 : (int)(intact & (REDIS_HAS_NEWEST | REDIS_HAS_SHARED));
}

/* From a row of cards_script. NULL if it is malformed. */
static json_t *read_card(const redisReply *row)
{
	const redisReply *age = reply_at(row, 1);
	struct slice id = reply_text(reply_at(row, 0)), text = reply_text(reply_at(row, 2));
	json_int_t silence = age && age->integer > 0 ? age->integer * (json_int_t)MILLISECOND : 0;
	json_t *card = json_loadb(text.data, text.len, 0, NULL);

	if (host_id_parse(id) &&
	    json_object_update_new(card, json_pack("{s:o, s:I}", "id", json_text(id), "silence", silence)) == 0)
		return card;
	json_decref(card);
	return NULL;
}

int redis_read_cards(struct link *link, json_t **cards_r, struct error *err)
{
	redisReply *reply;

	if (link_call(link, WORDS("EVAL", cards_script, "1", HOSTS), &reply, err) < 0)
		return -1;
	*cards_r = json_array();
	for (size_t i = 0; i < reply_count(reply); i++)
		json_array_append_new(*cards_r, read_card(reply_at(reply, i)));
	freeReplyObject(reply);
	return *cards_r ? 0 : error_no_memory(err);
}

int redis_lag(struct link *link, const struct place *place, uint64_t *lag_r, struct error *err)
{
	const char *after = *place->id ? place->id : "0-0";

	if (link_call_for_number(link, WORDS("EVAL", lag_script, "1", CHANGES, after), lag_r, err) < 0)
		return -1;
	*lag_r *= MILLISECOND;
	return 0;
}
