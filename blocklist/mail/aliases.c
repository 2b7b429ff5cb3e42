#include "blocklist/mail/aliases.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/coding.h"
#include "base/words.h"
#include "blocklist/mail/local.h"

#define BLANKS " \t\r"
#define SEPARATORS BLANKS ","
/* Past either, an alias is taken for a loop. */
#define DEPTH_MAX 50
#define STEPS_MAX 1000

/* The slot that has the key, or the empty one where it belongs. */
static uint64_t *find_slot(const struct aliases *aliases, const char *key, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		uint64_t *slot = &aliases->slots[at & (aliases->slot_count - 1)];

		if (!*slot || (*slot >> 32 == hash && strcmp(aliases->text.data + (uint32_t)*slot, key) == 0))
			return slot;
	}
}

static uint32_t hash_of(const char *key)
{
	return (uint32_t)checksum(key, strlen(key), 0) | 1U << 31;
}

static int make_room(struct aliases *aliases, size_t more, struct error *err)
{
	AUTO(aliases_free) struct aliases old = { .slots = aliases->slots, .slot_count = aliases->slot_count };
	size_t slot_count = 16;

	while (slot_count < 2 * (aliases->count + more))
		slot_count *= 2;
	aliases->slot_count = slot_count;
	if (!(aliases->slots = calloc(slot_count, sizeof(*aliases->slots))))
		return error_no_memory(err);
	for (const uint64_t *slot = old.slots; slot && slot < old.slots + old.slot_count; slot++)
		if (*slot)
			*find_slot(aliases, aliases->text.data + (uint32_t)*slot, *slot >> 32) = *slot;
	return 0;
}

/* Returns NULL, or why the line is skipped. */
static const char *add_line(struct aliases *aliases, struct slice line)
{
	struct slice word = slice_of(""), first;

	if (ascii_is_space(line.data[0]))
		return "it is indented, but no line comes before it";
	slice_next_word(&line, BLANKS, &word);

	struct address key = address_of(word);
	struct slice targets = line;

	if (!key.text[0] || ascii_is_among(word.data[word.len - 1], ":,") || has_char(line, '\0'))
		return "it is not an address, a space and the addresses that it leads to";
	if (!slice_next_word(&targets, SEPARATORS, &first) || first.data[0] == '#')
		return "it leads nowhere";

	uint32_t hash = hash_of(key.text);
	uint64_t *slot = find_slot(aliases, key.text, hash), at = aliases->text.len;

	if (*slot)
		return NULL;
	buf_append(&aliases->text, key.text, strlen(key.text) + 1);
	buf_append_slice(&aliases->text, line);
	buf_append_char(&aliases->text, '\0');
	aliases->text.failed |= aliases->text.len > UINT32_MAX;
	*slot = aliases->text.failed ? 0 : (uint64_t)hash << 32 | at;
	aliases->count++;
	return NULL;
}

static void end_line(struct aliases *aliases, struct buf *line, const char *path, size_t number)
{
	const char *cause = line->len ? add_line(aliases, buf_slice(line)) : NULL;

	if (cause && !aliases->complaint.len)
		buf_printf(&aliases->complaint, "%s:%zu: this alias is skipped, since %s", path, number, cause);
	line->len = 0;
}

int aliases_add(struct aliases *aliases, const char *path, struct slice text, struct error *err)
{
	AUTO(buf_free) struct buf whole = { 0 };
	size_t number = 0, began = 0;

	if (make_room(aliases, count_lines(text) + 1, err) < 0)
		return -1;
	for (struct slice line; take_line(&text, &line);) {
		struct slice content = slice_trim(line = without_byte_order_mark(line));

		number++;
		if (!content.len || content.data[0] == '#')
			continue;
		if (content.data == line.data)
			end_line(aliases, &whole, path, began);
		began = whole.len ? began : number;
		buf_append_slice(&whole, line);
	}
	end_line(aliases, &whole, path, began);
	buf_string(&aliases->complaint);
	return whole.failed || aliases->text.failed || aliases->complaint.failed ? error_no_memory(err) : 0;
}

void aliases_free(struct aliases *aliases)
{
	buf_free(&aliases->text);
	buf_free(&aliases->complaint);
	free(aliases->slots);
}

struct expansion {
	const struct aliases *aliases;
	const char *delimiters;
	unsigned steps;
	struct address mailbox; /* the first that it has led to */
};

struct parts {
	struct slice name, tag, domain; /* the last two with their signs */
};

static struct parts parts_of(struct slice address, const char *delimiters)
{
	struct slice local =
		slice_make(address.data, address.len - (has_char(address, '@') ? after_last(address, '@').len + 1 : 0));
	struct slice name = local_without_tag(local, delimiters);

	return (struct parts){ name, slice_skip(local, name.len), slice_skip(address, local.len) };
}

static struct address join(struct slice name, struct slice tag, struct slice domain)
{
	struct address address;

	if (name.len + tag.len + domain.len > ENTRY_MAX)
		return (struct address){ "" };
	*(char *)mempcpy(mempcpy(mempcpy(address.text, name.data, name.len), tag.data, tag.len), domain.data,
			 domain.len) = '\0';
	return address;
}

static const char *targets_of(const struct aliases *aliases, const char *key)
{
	uint64_t slot = *find_slot(aliases, key, hash_of(key));

	return slot ? aliases->text.data + (uint32_t)slot + strlen(key) + 1 : NULL;
}

/* False if it is a second mailbox. */
static bool arrive(struct expansion *expansion, const struct address *mailbox)
{
	if (!expansion->mailbox.text[0]) {
		expansion->mailbox = *mailbox;
		return mailbox->text[0];
	}

	struct parts a = parts_of(slice_of(expansion->mailbox.text), expansion->delimiters);
	struct parts b = parts_of(slice_of(mailbox->text), expansion->delimiters);

	return slice_equal(a.name, b.name) && slice_equal(a.domain, b.domain);
}

/* As Postfix does: the address, then without its tag, which the targets inherit, and then its domain. */
static bool expand(struct expansion *expansion, const struct address *address, unsigned depth)
{
	struct parts parts = parts_of(slice_of(address->text), expansion->delimiters);
	const struct slice none = slice_of("");
	const char *targets = targets_of(expansion->aliases, address->text);
	struct slice inherited = none, word;

	if (!targets && parts.tag.len &&
	    (targets = targets_of(expansion->aliases, join(parts.name, none, parts.domain).text)))
		inherited = parts.tag;
	if (!targets && !(targets = targets_of(expansion->aliases, parts.domain.data)))
		return arrive(expansion, address);
	for (struct slice rest = slice_of(targets); slice_next_word(&rest, SEPARATORS, &word) && word.data[0] != '#';) {
		struct address written = address_of(word);
		struct parts to = parts_of(slice_of(written.text), "");
		struct address target =
			to.name.len ? join(to.name, inherited, to.domain) : join(parts.name, parts.tag, to.domain);

		if (!written.text[0] || depth == DEPTH_MAX || ++expansion->steps > STEPS_MAX ||
		    !(strcmp(target.text, address->text) == 0 ? arrive(expansion, address)
							      : expand(expansion, &target, depth + 1)))
			return false;
	}
	return true;
}

struct address aliases_resolve(const struct aliases *aliases, struct slice recipient, const char *delimiters)
{
	if (!aliases->count)
		return (struct address){ "" };

	struct expansion expansion = { aliases, delimiters };
	struct address address = address_of(recipient);

	/* A bare name is a user of this host, whose domain only the MTA knows. */
	if (!strchr(address.text, '@') || address.text[0] == '@' || !expand(&expansion, &address, 0) ||
	    !strchr(expansion.mailbox.text, '@') || strcmp(expansion.mailbox.text, address.text) == 0)
		expansion.mailbox.text[0] = '\0';
	return expansion.mailbox;
}
