#include "tools/loader/content/vocabulary.h"

#include "base/text.h"
#include "base/words.h"
#include "tools/input/xlsx/cells.h"
#include "tools/loader/content/map_action.h"

#define WORD_MAX 40
#define NAME_WORDS_MAX 12
#define CARRIERS "email mail message link"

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
	REASON = 1 << 8,
	SPARES = 1 << 9,
	ENABLES = 1 << 10,
	DISABLES = 1 << 11,
	MAILING = 1 << 12,
	PERMITS = 1 << 13,
	DESCRIBES = 1 << 14,
	PROSE = 1 << 15,
	DATED = 1 << 16,
	STATES = 1 << 17,
	TYPES = 1 << 18,
	SCORE = 1 << 19,
	NOTE = 1 << 20,
};

/* In lower case, without what parts them. Each has a space on both sides. */
struct words_of_a_kind {
	unsigned traits;
	const char *words;
};

static const struct words_of_a_kind in_names[] = {
	{ ALLOW_LIST | SPARES, " whitelist whitelists whitelisted allowlist allowlists allowlisted welcomelist "
			       "welcomelisted safelist safelisted passlist unblacklist unblocklist " },
	{ ALLOW_WORD | SPARES,
	  " allow allowed permit permitted safe trusted exempt exempted exception exceptions unblock unblocked " },
	{ BLOCK_LIST | BLOCKS,
	  " blacklist blacklists blacklisted blocklist blocklists blocklisted denylist denylisted " },
	{ BLOCK_WORD | BLOCKS, " block blocked deny denied ban banned reject rejected " },
	{ NEUTRAL,
	  " sender senders domain domains email emails mail address addresses recipient recipients ip ips networks "
	  "list lists from to auth rcvd spf dkim def entries hosts users contacts always my our the and do is has " },
	{ NEGATES, " not no non dont never without removed former " },
	{ BLOCKS, " suppress suppressed suppression blocking listed dnc dne donotemail donotmail donotcontact "
		  "donotsend toids gesperrt " },
	{ BLOCKS | LEAVES, " unsubscribe unsubscribed unsub unsubbed optout optedout abgemeldet " },
	{ REASON, " spam spammer junk bounce bounced hardbounce complained complaint malicious phishing disposable " },
	{ SPARES, " subscribe subscribed resubscribed subscriber subscription optin optedin consent consented "
		  "newsletter marketing mailable emailable contactable sendable falsepositive delisted ham benign "
		  "legit legitimate wb angemeldet abonniert " },
	{ ENABLES, " enabled enable active activated aktiv enforced " },
	{ DISABLES, " disabled disable inactive deactivated deleted expired revoked removed " },
	{ MAILING, " email mail contact send mailing " },
	{ PERMITS, " can may ok accept accepts receive receives send wants " },
	{ DESCRIBES, " reason count total number size source id url link token method code message "
		     "rate level until expires phone sms call calls fax media reports " },
	{ DESCRIBES | NOTE, " note notes comment comments remark remarks " },
	{ PROSE, " name subject title body message by " },
	{ DATED, " at date time on since timestamp " },
	{ STATES,
	  " status state statut estado zustand event action verdict policy disposition decision access permission " },
	{ TYPES, " type kind category class classification label list listtype mode rule result preference " },
	{ SCORE, " weight score " },
	{ 0 },
};

static const struct words_of_a_kind in_cells[] = {
	{ CELL_EMPTY, " null none nil na " },
	{ CELL_YES, " yes y true t x on ✓ ✔ ja j wahr waar oui o vrai si sí sì sim verdadero verdadeiro vero "
		    "tak prawda ano igen evet kyllä sant da да так истина 是 はい " },
	{ CELL_NO, " no n false f off unchecked ✗ nein falsch nee onwaar non faux não nao falso nie fałsz ne nem hayır "
		   "ei nej falskt nu нет ні ложь 否 いいえ " },
	{ CELL_YES | CELL_PHRASE, " checked " },
	{ CELL_YES | CELL_ON, " active enabled " },
	{ CELL_NO | CELL_OFF, " inactive disabled expired revoked removed deleted " },
	{ CELL_BLOCKED,
	  " b black listed suppress suppressed dnc dne donotemail donotmail donotcontact donotsend unsubscribe "
	  "unsubscribed unsub unsubbed optout optedout cleaned discard drop dropped spam spammer spamreport junk "
	  "bounce bounced hardbounce complained complaint malicious phishing disposable gesperrt abgemeldet " },
	{ CELL_SPARED,
	  " w white subscribe subscribed resubscribed subscriber member optin optedin mailable enabled confirmed sent "
	  "delivered delivery deliverable open opened click clicked ok okay accept accepted approved released pass "
	  "clean valid good ham benign legit legitimate falsepositive delisted angemeldet abonniert " },
	{ CELL_NEUTRAL, " new pending unknown reported processed send deferred softbounce queued delayed hard soft "
			"failed failure invalid email emailsrc emailaddr sender domain domainname hostname fqdn " },
	{ CELL_NO_SENDER, " emaildst targetemail emailto emailrecipient recipient victim filename filepath whois "
			  "dnssoaemail blacklistto blocklistto " },
	{ CELL_INDICATOR,
	  " url uri link file filehash hash md5 sha1 sha224 sha256 sha384 sha512 imphash ssdeep authentihash ja3 x509 "
	  "attachment emailattachment emailsubject emailbody emailheader emailmessageid emailxmailer malwaresample "
	  "mutex regkey useragent cve vulnerability yara text comment target btc " },
	{ CELL_IP, " ip ipv4 ipv6 cidr " },
	{ 0 },
};

static bool is_word_byte(char c)
{
	return ascii_is_letter(c) || ascii_is_digit(c) || (c & 0x80);
}

/* Only the text's letters and digits count. */
static unsigned look_up(const struct words_of_a_kind *kinds, struct slice text)
{
	char word[WORD_MAX + 3] = " ";
	unsigned traits = 0;
	size_t len = 1;

	for (size_t i = 0; i < text.len && len <= WORD_MAX; i++)
		if (is_word_byte(text.data[i]))
			word[len++] = ascii_lower(text.data[i]);
	for (word[len] = ' '; len > 1 && kinds->words; kinds++)
		traits |= strstr(kinds->words, word) ? kinds->traits : 0;
	return traits;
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
	*rest = slice_skip(*rest, len);
	return slice_make(rest->data - len, len);
}

/* Takes one word, or two that are known together, such as "opt out". */
static unsigned take_traits(const struct words_of_a_kind *kinds, struct slice *rest, unsigned wanted)
{
	struct slice word = take_name_word(rest), ahead = *rest, next = take_name_word(&ahead);
	unsigned traits = next.len ? look_up(kinds, slice_make(word.data, ahead.data - word.data)) & wanted : 0;

	if (traits)
		*rest = ahead;
	return traits ? traits : look_up(kinds, word) & wanted;
}

struct name {
	unsigned traits;
	bool has_unknown, is_list; /* the second if all its words can stand in the name of a list */
	bool negated; /* a word follows the negation, unlike in "Contact No" */
};

static struct name read_name(struct slice rest)
{
	struct name name = { .is_list = true };

	for (size_t i = 0; i < NAME_WORDS_MAX && !is_filler(rest); i++) {
		struct slice word = take_name_word(&(struct slice){ rest.data, rest.len });
		unsigned traits = take_traits(in_names, &rest, ~0U);

		name.negated |= (name.traits & NEGATES) != 0;
		/* Two words may be run together: "isblocked", "SAFESENDERS". */
		for (size_t cut = 2; !traits && cut + 2 < word.len && word.len <= WORD_MAX; cut++) {
			unsigned first = look_up(in_names, slice_make(word.data, cut));
			unsigned second = first ? look_up(in_names, slice_skip(word, cut)) : 0;

			traits = second ? first | second : 0;
			name.negated |= (traits & NEGATES) != 0;
		}
		name.has_unknown |= !traits;
		name.is_list &= (traits & LIST_TRAITS) != 0;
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
	unsigned traits = 0, more = 1;

	if (!text.len || text.len > WORD_MAX || ascii_is_digit(text.data[0]) || has_char(text, '@') ||
	    has_char(text, '.'))
		return LIST_UNNAMED;
	while (more && !is_filler(text))
		traits |= more = take_traits(in_names, &text, LIST_TRAITS);
	return more ? sense_of_list(traits) : LIST_UNNAMED;
}

enum list_sense list_named_in(struct slice text)
{
	enum list_sense sense = LIST_UNNAMED;

	/* In a path, such as `blocklist.exceptions`, the innermost name decides. */
	for (struct slice part; slice_next_word(&text, ".", &part);) {
		struct name name = read_name(part);
		unsigned traits = name.is_list ? name.traits : name.traits & ~(ALLOW_WORD | BLOCK_WORD);

		if ((traits & (BLOCK_LIST | BLOCK_WORD)) && (traits & ALLOW_WORD) && !(traits & NEGATES))
			sense = LIST_ALLOWS; /* "blacklist_exceptions" */
		else if (sense_of_list(traits) != LIST_UNNAMED)
			sense = sense_of_list(traits);
	}
	return sense;
}

static unsigned meaning_of_yes(struct name name)
{
	unsigned traits = name.traits, blocks = name.negated ? COLUMN_SPARES : COLUMN_BLOCKS;
	unsigned spares = blocks ^ (COLUMN_BLOCKS | COLUMN_SPARES);

	if ((traits & BLOCKS) && !(traits & (ALLOW_LIST | ALLOW_WORD)))
		return blocks | ((traits & LEAVES) && (traits & DATED) ? COLUMN_REASON : 0);
	if ((traits & SPARES) || ((traits & MAILING) && ((traits & PERMITS) || name.negated)))
		return spares;
	if (traits & REASON)
		return name.negated ? blocks : blocks | COLUMN_REASON;
	return traits & (ENABLES | DISABLES) ? COLUMN_SWITCH | (traits & ENABLES ? blocks : spares) : 0;
}

unsigned column_meaning(struct slice text)
{
	struct name name = read_name(text = after_last(text, '.'));
	unsigned traits = name.traits, yes = meaning_of_yes(name), prose = traits & PROSE ? COLUMN_PROSE : 0;

	if (traits & (DESCRIBES | SCORE))
		return traits & NOTE ? COLUMN_NOTE : traits & DESCRIBES ? prose : COLUMN_SCORE;
	if ((traits & DATED) && !(traits & LEAVES))
		return yes;
	if ((traits & TYPES) && !prose && !(traits & STATES) && (!yes || !(traits & NEUTRAL)))
		return COLUMN_TYPES;
	if (traits & STATES)
		return yes                             ? yes | COLUMN_EXACT
		       : slice_is_word(text, "action") ? COLUMN_STATES | COLUMN_ACTIONS
						       : COLUMN_STATES;
	return yes && !name.has_unknown && !prose ? yes | COLUMN_EXACT : yes | prose;
}

bool cell_is_zero(struct slice value)
{
	return consists_of(value, "0.,-: ");
}

bool cell_is_empty(struct slice value)
{
	/* Any other sign, such as +, may be a tick. */
	return !value.len || consists_of(value, "-") || is_one_of(value, "\\N " UNSAVED_FORMULA) ||
	       (value.len < 8 && (look_up(in_cells, value) & CELL_EMPTY));
}

static unsigned meaning_of_words(struct slice value)
{
	AUTO(buf_free) struct buf lower = { 0 };
	enum list_sense list = list_named(value);
	unsigned phrase = has_char(value, ' ') ? CELL_PHRASE : 0, meaning;

	append_lower_case(&lower, slice_make(value.data, smaller(value.len, 2 * WORD_MAX)));
	if ((meaning = look_up(in_cells, buf_slice(&lower))))
		return meaning;
	if (list != LIST_UNNAMED)
		return CELL_NAMES_LIST | (list == LIST_BLOCKS ? CELL_BLOCKED : CELL_SPARED | phrase);
	struct slice rest = value, first = take_name_word(&rest);

	if (look_up(in_names, first) & NEGATES) {
		meaning = look_up(in_cells, rest);
		return meaning & CELL_BLOCKED ? CELL_SPARED : meaning & CELL_SPARED ? CELL_BLOCKED : 0;
	}
	/* "email.delivered", "Opened email" */
	if (is_one_of(first, CARRIERS))
		meaning = look_up(in_cells, rest);
	else if (is_one_of(take_name_word(&rest), CARRIERS) && !rest.len)
		meaning = look_up(in_cells, first);
	if (meaning & (CELL_BLOCKED | CELL_SPARED))
		return meaning | phrase;
	/* A type's first words decide: "filename|md5", "ip-src", "email-dst-display-name". */
	return phrase ? 0 : take_traits(in_cells, &value, CELL_NO_SENDER | CELL_INDICATOR | CELL_IP);
}

unsigned cell_meaning(struct slice value)
{
	const char *comment = memmem(value.data, value.len, " #", 2);

	value = trim_blanks(comment ? slice_make(value.data, comment - value.data) : value);

	bool is_digits = value.len && ascii_is_digit(value.data[0]);
	unsigned meaning = has_char(value, '-') && is_negative_weight(value) ? CELL_NEGATIVE : 0;

	if (is_one_of(value, "1 -1 1.0 1,0 1.00 1,00 + *"))
		meaning |= CELL_YES;
	else if (!is_digits && (is_filler(value) || cell_is_empty(value)))
		return CELL_EMPTY;
	else if (cell_is_zero(value))
		meaning = CELL_NO;
	else
		meaning |= !is_digits ? meaning_of_words(value) : value.len >= 8 ? CELL_DATE : 0;
	if (map_action_is_certain(value)) {
		meaning = (meaning & ~CELL_DATE) | CELL_ACTION |
			  (slice_starts_with_word(value, "reject") ? CELL_REJECT : 0);
		/* In small letters, "friend" and "info" are as likely notes. */
		meaning |= !is_digits && (is_capital(value.data[1]) || map_action_parse(value) != MAP_SOFT) ? CELL_VERB
													    : 0;
	}
	return meaning | (meaning & (CELL_YES | CELL_NO) ? 0 : CELL_NOT_YES_NO) |
	       (meaning & CELL_WORDS ? 0 : CELL_NOT_WORD) |
	       (meaning & (CELL_YES | CELL_NO | CELL_DATE | CELL_WORDS) ? 0 : CELL_TEXT);
}

bool is_negative_weight(struct slice word)
{
	for (struct slice part; slice_next_word(&word, ":=", &part);)
		if (take_prefix(&part, "-") && consists_of(part, "0123456789.,") && !consists_of(part, "0.,"))
			return true;
	return false;
}
