#include "blocklist/mail/regex.h"

#include "blocklist/mail/syntax.h"

#define GROUPS_MAX 100
#define SUBJECT_MAX 8192
/* PCRE2 counts afresh at each place where a match could start, so these steps are shared out among the places. */
#define STEPS_MAX 5000000
#define HEAP_KIB_MAX 4096
/* Postfix leaves PCRE2 its default. */
#define POSTFIX_STEPS_MAX 10000000

pcre2_code *regex_compile(struct slice regex, struct error *err)
{
	uint32_t unicode = syntax_is_ascii(regex) ? 0 : PCRE2_UTF | PCRE2_MATCH_INVALID_UTF;
	PCRE2_UCHAR words[160];
	PCRE2_SIZE offset;
	int cause;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)(regex.len ? regex.data : ""), regex.len, PCRE2_CASELESS | unicode,
					 &cause, &offset, NULL);

	if (code)
		return code;
	pcre2_get_error_message(cause, words, sizeof(words));
	error_fill(err, cause == PCRE2_ERROR_HEAP_FAILED ? ENOMEM : EINVAL, "a pattern that does not compile: %s",
		   (const char *)words);
	return NULL;
}

int regex_match(struct regex_matcher *matcher, const pcre2_code *code, struct slice subject, struct error *err)
{
	PCRE2_UCHAR words[160];

	if (subject.len > SUBJECT_MAX)
		return error_code(err, E2BIG, "patterns are not tried on text of over %d bytes", SUBJECT_MAX);
	if ((!matcher->data && !(matcher->data = pcre2_match_data_create(GROUPS_MAX, NULL))) ||
	    (!matcher->limits && !(matcher->limits = pcre2_match_context_create(NULL))))
		return error_no_memory(err);
	pcre2_set_match_limit(matcher->limits, matcher->as_postfix ? POSTFIX_STEPS_MAX
								   : (uint32_t)(STEPS_MAX / larger(subject.len, 50)));
	pcre2_set_heap_limit(matcher->limits, HEAP_KIB_MAX);

	int result = pcre2_match(code, (PCRE2_SPTR)(subject.len ? subject.data : ""), subject.len, 0, 0, matcher->data,
				 matcher->limits);

	matcher->subject = subject;
	matcher->groups = result > 0 ? (unsigned)result : result ? 0 : GROUPS_MAX;
	if (result >= 0 || result == PCRE2_ERROR_NOMATCH)
		return result >= 0;
	pcre2_get_error_message(result, words, sizeof(words));
	return error_code(err, result == PCRE2_ERROR_MATCHLIMIT && matcher->as_postfix ? ERANGE : E2BIG, "%s",
			  (const char *)words);
}

struct slice regex_group(const struct regex_matcher *matcher, unsigned long group)
{
	if (group >= matcher->groups)
		return slice_of("");

	const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(matcher->data) + 2 * group;

	return ends[0] < ends[1] ? slice_make(matcher->subject.data + ends[0], ends[1] - ends[0]) : slice_of("");
}

void regex_matcher_free(struct regex_matcher *matcher)
{
	pcre2_match_data_free(matcher->data);
	pcre2_match_context_free(matcher->limits);
	*matcher = (struct regex_matcher){ 0 };
}
