#include "blocklist/fleet/message.h"

#include <stdio.h>

#include "blocklist/state/hosts.h"

#define MESSAGE_FORMAT 1

static const struct {
	const char *name;
	size_t bytes_max;
} kinds[] = {
	[MESSAGE_QUESTION] = { "question", QUESTION_BYTES_MAX }, [MESSAGE_ANSWER] = { "answer", ANSWER_BYTES_MAX }
};

void message_free(struct message *message)
{
	json_decref(message->body);
	message->body = NULL;
}

static int check_size(size_t size, enum message_kind kind, struct error *err)
{
	if (size <= kinds[kind].bytes_max)
		return 0;
	return error_code(err, E2BIG, "the %s is over %s", kinds[kind].name, format_size(kinds[kind].bytes_max).text);
}

int message_encode(struct buf *out, enum message_kind kind, const struct message *message, struct error *err)
{
	AUTO(json_decrefp)
	json_t *object =
		json_pack("{si ss sI sO}", "format", MESSAGE_FORMAT, "from", host_id_format(message->from).text,
			  "number", (json_int_t)message->number, kinds[kind].name, message->body);

	buf_clear(out);
	json_append_line(out, object);
	return buf_check(out, err) < 0 ? -1 : check_size(out->len, kind, err);
}

int message_decode(struct slice bytes, enum message_kind kind, struct message *message_r, struct error *err)
{
	if (check_size(bytes.len, kind, err) < 0)
		return -1;

	AUTO(json_decrefp) json_t *object = json_loadb(bytes.data, bytes.len, JSON_ALLOW_NUL, NULL);

	*message_r = (struct message){ host_id_parse(json_get_text(object, "from")), json_get_count(object, "number"),
				       json_incref(json_object_get(object, kinds[kind].name)) };
	if (json_get_count(object, "format") == MESSAGE_FORMAT && message_r->from && json_is_object(message_r->body))
		return 0;
	message_free(message_r);
	return error_code(err, EBADMSG, "the %s is malformed, or from a newer bloomgate", kinds[kind].name);
}

static struct formatted channel(enum message_kind kind, uint64_t id)
{
	struct formatted name;

	snprintf(name.text, sizeof(name.text), "bloomgate:%c:%.16s", kinds[kind].name[0], host_id_format(id).text);
	return name;
}

int message_listen(struct link *link, enum message_kind kind, uint64_t id, struct error *err)
{
	const struct formatted name = channel(kind, id);

	return link_call(link, WORDS("SUBSCRIBE", name.text), NULL, err);
}

int message_send(struct link *link, enum message_kind kind, uint64_t to, struct slice bytes, struct error *err)
{
	const struct formatted name = channel(kind, to);
	const struct slice words[] = { slice_of("PUBLISH"), slice_of(name.text), bytes };
	uint64_t listeners;

	return link_call_for_number(link, words, COUNT_OF(words), &listeners, err) < 0 ? -1 : listeners > 0;
}

int message_receive(struct link *link, struct buf *bytes, struct error *err)
{
	redisReply *reply;

	if (link_receive(link, &reply, err) < 0)
		return -1;
	buf_clear(bytes);
	buf_append_slice(bytes, reply_text(reply_at(reply, 2)));
	freeReplyObject(reply);
	return buf_check(bytes, err);
}
