#include "blocklist/mail/aliases.h"

#include <stdio.h>

#include "base/words.h"
#include "blocklist/mail/local.h"

#define BLANKS " \t\r"
#define SEPARATORS BLANKS ","
/* Past either, an alias is taken for a loop. */
#define DEPTH_MAX 50
#define STEPS_MAX 1000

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
	if (!text_map_get(&aliases->targets, slice_of(key.text), &first) &&
	    text_map_put(&aliases->targets, slice_of(key.text), line, &(struct error){ 0 }) < 0)
		aliases->complaint.failed = true;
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
	return whole.failed || aliases->complaint.failed ? error_no_memory(err) : 0;
}

void aliases_free(struct aliases *aliases)
{
	text_map_free(&aliases->targets);
	buf_free(&aliases->complaint);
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
	const struct text_map *table = &expansion->aliases->targets;
	struct slice inherited = none, targets, word;
	bool found = text_map_get(table, slice_of(address->text), &targets);

	if (!found && parts.tag.len &&
	    (found = text_map_get(table, slice_of(join(parts.name, none, parts.domain).text), &targets)))
		inherited = parts.tag;
	if (!found && !text_map_get(table, parts.domain, &targets))
		return arrive(expansion, address);
	while (slice_next_word(&targets, SEPARATORS, &word) && word.data[0] != '#') {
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
	if (!aliases->targets.count)
		return (struct address){ "" };

	struct expansion expansion = { aliases, delimiters };
	struct address address = address_of(recipient);

	/* A bare name is a user of this host, whose domain only the MTA knows. */
	if (!strchr(address.text, '@') || address.text[0] == '@' || !expand(&expansion, &address, 0) ||
	    !strchr(expansion.mailbox.text, '@') || strcmp(expansion.mailbox.text, address.text) == 0)
		expansion.mailbox.text[0] = '\0';
	return expansion.mailbox;
}
