#include "tools/loader/content/vocabulary.h"

#include "base/words.h"

#define WORD_MAX 40
#define NAME_WORDS_MAX 12

enum {
	/* In the name of a list. */
	ALLOW_LIST = 1 << 0,
	ALLOW_WORD = 1 << 1, /* only if no unknown word stands beside it */
	BLOCK_LIST = 1 << 2,
	BLOCK_WORD = 1 << 3,
	NEUTRAL = 1 << 4,
	NEGATES = 1 << 5,
	LIST_TRAITS = (1 << 6) - 1,
	/* In the name of a column. */
	BLOCKS = 1 << 6,
	LEAVES = 1 << 7,
	SUSPECTS = 1 << 8,
	ALLOWS = 1 << 9,
	ENABLES = 1 << 10,
	DISABLES = 1 << 11,
	MAILING = 1 << 12,
	PERMITS = 1 << 13,
	DESCRIBES = 1 << 14,
	DATED = 1 << 15,
	STATUS = 1 << 16,
	TYPE = 1 << 17,
	WEIGHT = 1 << 18,
	NAME_TRAITS = (1 << 19) - 1,
	ANY_INDICATOR = 1 << 19,
	LOCAL_PART = 1 << 20,
	/* In a cell. */
	YES = 1 << 21,
	NO = 1 << 22,
	NOTHING = 1 << 23,
	BAD = 1 << 24,
	GOOD = 1 << 25,
	FINE = 1 << 26, /* good only as a status */
	NO_SENDER = 1 << 27,
	OTHER_INDICATOR = 1 << 28,
	ALL_TRAITS = (1 << 29) - 1,
};

/* In lower case, without what parts them. Each has a space on both sides. */
static const struct {
	unsigned traits;
	const char *words;
} vocabulary[] = {
	{ ALLOW_LIST | ALLOWS | GOOD,
	  " whitelist whitelists whitelisted allowlist allowlists allowlisted welcomelist welcomelisted safelist "
	  "safelisted passlist unblacklist unblocklist " },
	{ ALLOW_WORD | ALLOWS | GOOD,
	  " allow allowed permit permitted safe trusted exempt exempted exception exceptions unblock unblocked " },
	{ BLOCK_LIST | BLOCKS | BAD,
	  " blacklist blacklists blacklisted blocklist blocklists blocklisted denylist denylisted " },
	{ BLOCK_WORD | BLOCKS | BAD, " block blocked deny denied ban banned reject rejected " },
	{ NEUTRAL, " sender senders domain domains email emails mail address addresses recipient recipients list "
		   "lists from to auth rcvd spf dkim def entries hosts users contacts always my our the and do " },
	{ NEGATES, " not no non dont never without removed former " },

	{ BLOCKS | BAD, " suppress suppressed listed dnc dne donotemail donotmail donotcontact donotsend gesperrt " },
	{ BLOCKS, " suppression blocking toids " },
	{ BLOCKS | LEAVES | BAD, " unsubscribe unsubscribed unsub unsubbed optout optedout abgemeldet " },
	{ SUSPECTS | BAD, " spam spammer junk bounce bounced hardbounce complained complaint malicious phishing "
			  "disposable " },
	{ ALLOWS | GOOD, " subscribed resubscribed optin optedin falsepositive delisted ham benign legit legitimate "
			 "angemeldet abonniert " },
	{ ALLOWS, " subscribe subscriber subscription consent consented newsletter marketing mailable emailable "
		  "contactable sendable wb " },
	{ ENABLES, " enabled enable active activated aktiv enforced " },
	{ DISABLES, " disabled disable inactive deactivated deleted expired revoked removed " },
	{ MAILING, " email mail contact send mailing " },
	{ PERMITS, " can may ok accept accepts receive receives send wants " },
	{ DESCRIBES, " reason by count total number size source note notes comment id url link token method ip code "
		     "message rate level until expires name phone sms call calls fax media reports " },
	{ DATED, " at date time on since timestamp " },
	{ STATUS, " status state statut estado zustand action verdict policy disposition decision access "
		  "permission " },
	{ TYPE, " type kind category class classification label list listtype mode rule result preference " },
	{ WEIGHT, " weight score " },
	{ ANY_INDICATOR, " value indicator ioc iocvalue indicatorvalue observable attributevalue " },
	{ LOCAL_PART, " user username local localpart mailbox account login alias userpart emailuser senderuser "
		      "senderlocal senderlocalpart email sender address benutzer " },

	{ YES, " yes y true t x on ja j wahr oui vrai si checked active enabled ✓ ✔ " },
	{ NO, " no n false f off nein falsch non faux unchecked inactive disabled expired revoked removed deleted "
	      "✗ " },
	{ NOTHING, " null none nil na " },
	{ BAD, " b black cleaned discard " },
	{ GOOD, " w white accept pass clean " },
	{ FINE, " enabled confirmed ok okay accepted approved valid deliverable delivered good released subscribe "
		"subscriber member mailable " },
	{ NO_SENDER, " emaildst targetemail emailto emailrecipient recipient victim filename filepath whois "
		     "dnssoaemail blacklistto blocklistto " },
	{ OTHER_INDICATOR,
	  " url uri link ip ipv4 ipv6 cidr file filehash hash md5 sha1 sha224 sha256 sha384 sha512 imphash ssdeep "
	  "authentihash ja3 x509 attachment emailattachment emailsubject emailbody emailheader emailmessageid "
	  "emailxmailer malwaresample mutex regkey useragent cve vulnerability yara text comment target btc " },
};

/* Letters and digits alone, in lower case, between two spaces. It is empty if they do not fit. */
struct word {
	char text[WORD_MAX + 3];
	size_t len;
};

static bool is_word_byte(char c)
{
	return ascii_is_letter(c) || ascii_is_digit(c) || (c & 0x80);
}

static struct word squeeze(struct slice text)
{
	struct word word = { " " };

	for (size_t i = 0; i < text.len; i++) {
		if (!is_word_byte(text.data[i]))
			continue;
		if (word.len == WORD_MAX)
			return (struct word){ 0 };
		word.text[++word.len] = ascii_lower(text.data[i]);
	}
	word.text[word.len + 1] = ' ';
	return word;
}

/* Looks only in the rows that have one of the `wanted` traits. */
static unsigned look_up(struct slice text, unsigned wanted)
{
	struct word word = squeeze(text);
	unsigned traits = 0;

	for (size_t i = 0; word.len && i < COUNT_OF(vocabulary); i++)
		if ((vocabulary[i].traits & wanted) && strstr(vocabulary[i].words, word.text))
			traits |= vocabulary[i].traits;
	return traits & wanted;
}

static bool is_capital(char c)
{
	return c >= 'A' && c <= 'Z';
}

/* Words are parted by punctuation, or as in camelCase. */
static struct slice take_name_word(struct slice *rest)
{
	size_t len = 0;

	while (rest->len && !is_word_byte(rest->data[0]))
		*rest = slice_skip(*rest, 1);
	while (len < rest->len && is_word_byte(rest->data[len]) &&
	       !(len && is_capital(rest->data[len]) && !is_capital(rest->data[len - 1])))
		len++;
	struct slice word = slice_make(rest->data, len);

	*rest = slice_skip(*rest, len);
	return word;
}

/* Takes one word, or two that are known together, such as "opt out". */
static unsigned take_traits(struct slice *rest, unsigned wanted)
{
	struct slice word = take_name_word(rest), ahead = *rest, next = take_name_word(&ahead);
	unsigned traits = next.len ? look_up(slice_make(word.data, ahead.data - word.data), wanted) : 0;

	if (!traits)
		return look_up(word, wanted);
	*rest = ahead;
	return traits;
}

/* For words that were run together: "isblocked", "SAFESENDERS". */
static unsigned compound_traits(struct slice word)
{
	for (size_t cut = 2; cut + 2 < word.len && word.len <= WORD_MAX; cut++) {
		struct slice head = slice_make(word.data, cut);
		unsigned first = is_one_of(head, "is has") ? NEUTRAL : look_up(head, NAME_TRAITS);
		unsigned second = first ? look_up(slice_skip(word, cut), NAME_TRAITS) : 0;

		if (second)
			return first | second;
	}
	return 0;
}

struct name {
	unsigned traits;
	bool has_unknown, negated; /* the second if a word follows the negation, unlike in "Contact No" */
};

static struct name read_name(struct slice rest)
{
	struct name name = { 0 };

	for (size_t i = 0; i < NAME_WORDS_MAX; i++) {
		struct slice ahead = rest, word = take_name_word(&ahead);

		if (!word.len)
			break;
		unsigned traits = take_traits(&rest, NAME_TRAITS);

		name.negated |= (name.traits & NEGATES) != 0;
		if (!traits && ((traits = compound_traits(word)) & NEGATES))
			name.negated = true;
		name.has_unknown |= !(traits & LIST_TRAITS);
		name.traits |= traits;
	}
	return name;
}

static enum list_sense sense_of_list(unsigned traits)
{
	bool allows = traits & (ALLOW_LIST | ALLOW_WORD), blocks = traits & (BLOCK_LIST | BLOCK_WORD);

	if (traits & NEGATES)
		return blocks && !allows ? LIST_ALLOWS : LIST_UNNAMED;
	return allows == blocks ? LIST_UNNAMED : allows ? LIST_ALLOWS : LIST_BLOCKS;
}

enum list_sense list_named(struct slice text)
{
	unsigned traits = 0;

	if (!text.len || text.len > WORD_MAX || ascii_is_digit(text.data[0]) || has_char(text, '@') ||
	    has_char(text, '.'))
		return LIST_UNNAMED;
	while (!is_filler(text)) {
		unsigned more = take_traits(&text, LIST_TRAITS);

		if (!more)
			return LIST_UNNAMED;
		traits |= more;
	}
	return sense_of_list(traits);
}

enum list_sense list_named_in(struct slice text)
{
	enum list_sense sense = LIST_UNNAMED;

	/* In a path, such as `blocklist.exceptions`, the innermost name decides. */
	for (struct slice part; slice_next_word(&text, ".", &part);) {
		struct name name = read_name(part);
		unsigned traits = name.has_unknown ? name.traits & ~(ALLOW_WORD | BLOCK_WORD) : name.traits;

		if ((traits & (BLOCK_LIST | BLOCK_WORD)) && (traits & ALLOW_WORD) && !(traits & NEGATES))
			sense = LIST_ALLOWS; /* "blacklist_exceptions" */
		else if (sense_of_list(traits) != LIST_UNNAMED)
			sense = sense_of_list(traits);
	}
	return sense;
}

static enum column_sense sense_of_flag(struct name name)
{
	unsigned traits = name.traits;

	if (traits & DATED)
		return traits & LEAVES ? COLUMN_SUSPECTS : COLUMN_UNKNOWN;
	if ((traits & BLOCKS) && !(traits & (ALLOW_LIST | ALLOW_WORD)))
		return name.negated ? COLUMN_ALLOWS : COLUMN_BLOCKS;
	if ((traits & ALLOWS) || ((traits & MAILING) && ((traits & PERMITS) || name.negated)))
		return name.negated ? COLUMN_BLOCKS : COLUMN_ALLOWS;
	if (traits & SUSPECTS)
		return name.negated ? COLUMN_ALLOWS : COLUMN_SUSPECTS;
	if (traits & (ENABLES | DISABLES))
		return !(traits & ENABLES) == name.negated ? COLUMN_ENABLES : COLUMN_DISABLES;
	return COLUMN_UNKNOWN;
}

enum column_sense column_sense(struct slice text)
{
	if (is_number(after_last(text, '.')))
		return COLUMN_NAMELESS;
	struct name name = read_name(after_last(text, '.'));

	if (name.traits & DESCRIBES)
		return COLUMN_UNKNOWN;
	if (name.traits & WEIGHT)
		return COLUMN_WEIGHT;
	enum column_sense flag = sense_of_flag(name);

	if ((name.traits & TYPE) && (flag == COLUMN_UNKNOWN || !(name.traits & (NEUTRAL | STATUS))))
		return name.traits & STATUS ? COLUMN_STATUS : COLUMN_TYPE;
	return flag == COLUMN_UNKNOWN && (name.traits & STATUS) && !(name.traits & DATED) ? COLUMN_STATUS : flag;
}

bool cell_is_zero(struct slice value)
{
	return consists_of(value, "0.,-: ");
}

static unsigned value_traits(struct slice value)
{
	struct slice rest = value;

	if (is_filler(value) || slice_is_word(value, "\\N"))
		return NOTHING;
	if (cell_is_zero(value))
		return NO;
	if (is_one_of(value, "1 -1 1.0 1,0 1.00 1,00"))
		return YES;
	unsigned traits = look_up(value, ALL_TRAITS);

	/* "not blocked" */
	if (!traits && look_up(take_name_word(&rest), NEGATES))
		traits = look_up(rest, BAD) ? GOOD : look_up(rest, GOOD) ? BAD : 0;
	return traits;
}

bool cell_is_empty(struct slice value)
{
	/* Any other sign, such as +, may be a tick. */
	return !value.len || consists_of(value, "-") || slice_is_word(value, "\\N") || look_up(value, NOTHING);
}

static enum vote flag_vote(enum column_sense sense, struct slice value, unsigned traits)
{
	/* The date on which it happened is a yes. So is a code, but a count of bounces is neither. */
	bool is_set = !traits && ascii_is_digit(value.data[0]) && (sense != COLUMN_SUSPECTS || !is_number(value));

	if (!is_set && !(traits & (YES | NO)))
		return traits & FINE ? VOTE_SPARE : VOTE_OTHER;
	return !(traits & NO) == (sense == COLUMN_ALLOWS) ? VOTE_SPARE : VOTE_BLOCK;
}

enum vote cell_vote(enum column_sense sense, struct slice value)
{
	unsigned traits = value_traits(value);
	enum vote yes_or_no = traits & YES ? VOTE_ON : traits & NO ? VOTE_OFF : VOTE_OTHER;

	if (traits & NOTHING)
		return VOTE_EMPTY;
	if (traits & (BAD | GOOD))
		return traits & BAD ? VOTE_BLOCK : VOTE_SPARE;
	switch (sense) {
	case COLUMN_BLOCKS:
	case COLUMN_SUSPECTS:
	case COLUMN_ALLOWS:
		return flag_vote(sense, value, traits);
	case COLUMN_STATUS:
		return traits & FINE ? VOTE_SPARE : yes_or_no;
	case COLUMN_ENABLES:
		return yes_or_no;
	case COLUMN_DISABLES:
		return yes_or_no == VOTE_OTHER ? VOTE_OTHER : yes_or_no == VOTE_ON ? VOTE_OFF : VOTE_ON;
	case COLUMN_NAMELESS:
		return value.len > 1 && ascii_is_letter(value.data[0]) ? yes_or_no : VOTE_OTHER;
	default:
		return VOTE_OTHER;
	}
}

enum list_sense cell_names_list(enum column_sense sense, struct slice value)
{
	enum list_sense named = list_named(value);
	bool is_status = named == LIST_ALLOWS && sense == COLUMN_STATUS && cell_vote(sense, value) == VOTE_SPARE;

	return is_status && !look_up(value, ALLOW_LIST) && !is_one_of(value, "allow allowed") ? LIST_UNNAMED : named;
}

bool type_is_no_sender(struct slice type, bool entries_are_any_indicator)
{
	unsigned wanted = NO_SENDER | (entries_are_any_indicator ? OTHER_INDICATOR : 0);

	/* Its first words decide: "filename|md5", "ip-src", "FileHash-SHA256", "email-dst-display-name". */
	return look_up(type, wanted) || take_traits(&type, wanted);
}

bool names_any_indicator(struct slice name)
{
	return is_number(name) || look_up(after_last(name, '.'), ANY_INDICATOR);
}

bool names_local_part(struct slice name)
{
	return look_up(after_last(name, '.'), LOCAL_PART);
}

bool is_known_value(struct slice value)
{
	return look_up(value, ALL_TRAITS & ~(LOCAL_PART | NEUTRAL | MAILING));
}

bool is_negative_weight(struct slice word)
{
	for (struct slice part; slice_next_word(&word, ":=", &part);)
		if (take_prefix(&part, "-") && consists_of(part, "0123456789.,") && !consists_of(part, "0.,"))
			return true;
	return false;
}
