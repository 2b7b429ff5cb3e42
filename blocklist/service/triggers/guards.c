#include "blocklist/service/triggers/guards.h"

#include "base/words.h"
#include "blocklist/mail/providers.h"

/* Strangers share these, or a /64 of them: unspecified and site-local addresses, carriers' NAT, NAT64 and Teredo. */
static const struct network shared[] = {
	IPV4_NETWORK(0, 0, 8),           { { 0 }, 64 },          { { 0xfe, 0xc0 }, 10 }, IPV4_NETWORK(100, 64, 10),
	{ { 0, 0x64, 0xff, 0x9b }, 47 }, { { 0x20, 0x01 }, 32 },
};

/* A login may look like a pattern, which would match others too. */
static bool spell(struct slice text, enum role role, enum entry_kind kind, struct entry *key_r)
{
	return !entry_parse_for(text, role_type(role)->kinds, key_r) && key_r->kind == kind;
}

static bool is_shared_or_own(const struct config *config, struct slice domain)
{
	return provider_covers(PROVIDER_SENDING_SERVICE, domain) || config_protects(config, domain);
}

static bool client_key(const struct config *config, const struct envelope *mail, struct entry *key_r)
{
	char text[NETWORK_TEXT_MAX];
	struct network address;
	struct domain folded;

	if (!network_of_client(mail->client, &address) || network_touches_private(&address))
		return false;
	for (size_t i = 0; i < COUNT_OF(shared); i++)
		if (network_contains(&shared[i], &address))
			return false;
	domain_fold(mail->client_name, &folded);

	struct slice name = domain_slice(&folded);

	if (name.len && (provider_covers(PROVIDER_MAILBOXES, name) || provider_covers(PROVIDER_HOSTS, name) ||
			 is_shared_or_own(config, name)))
		return false;
	if (!network_is_ipv4(&address))
		address = network_widen(address, 64);
	return spell(slice_make(text, network_format(&address, text)), ROLE_CLIENT, ENTRY_NETWORK, key_r);
}

static bool is_wrapped(struct slice address)
{
	AUTO(search_free) struct search search = { 0 };
	struct error ignored;

	return search_add(&search, address, ENTRY_SUBJECT, &ignored) < 0 || search.count;
}

/* SPF cannot speak for mail that a content filter has handed back. */
static bool sender_key(const struct config *config, const struct envelope *mail, struct entry *key_r)
{
	struct address lasting = address_lasting(mail->sender);

	return !is_wrapped(mail->sender) && !mail_is_taken_as_proved(config, mail) &&
	       !is_shared_or_own(config, after_last(slice_of(lasting.text), '@')) &&
	       spell(slice_of(lasting.text), ROLE_ENVELOPE, ENTRY_ADDRESS, key_r);
}

static bool find_key(const struct config *config, enum role role, const struct envelope *mail, struct entry *key_r)
{
	if (role == ROLE_LOGIN)
		return spell(mail->login, role, ENTRY_LITERAL, key_r);
	return !mail->login.len && (role == ROLE_CLIENT ? client_key : sender_key)(config, mail, key_r);
}

static bool is_excepted(struct judge *judge, const struct view *view, const struct list *list, struct slice value)
{
	struct finding finding;
	struct error ignored;

	return value.len &&
	       (judge_list(judge, view, list, value, &finding, &ignored) < 0 || finding.state == KEY_EXCEPTED);
}

/* Each list is asked alone, since a block that it cannot lift would hide it. */
static enum guard_result check_allows(struct judge *judge, const struct view *view, struct envelope mail)
{
	enum guard_result result = GUARD_COUNTS;
	struct verdict verdict;

	mail.login.len = 0;
	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++) {
		if (!list_allows(list) || !list_kinds(list))
			continue;
		judge_mail(judge, view, &(struct question){ .only = list }, &mail, &verdict);
		judge_part(judge, PART_SENDER, &verdict, NULL);
		if (verdict.action != ACTION_ALLOW && !verdict.failure)
			continue;
		if (verdict.failure || !role_is(verdict.role, TRAIT_PROVABLE) || !list->settings.verify ||
		    mail_is_taken_as_proved(view->config, &mail) || mail.spf == SPF_PASS || mail.spf == SPF_TEMPERROR)
			return GUARD_SPARES;
		result = mail.spf ? result : GUARD_NEEDS_SPF;
	}
	return result;
}

enum guard_result guards_check(struct judge *judge, const struct view *view, const struct trigger_config *trigger,
			       const struct envelope *mail, struct entry *key_r)
{
	const struct list *list = view_find(view, trigger->add);
	struct slice value = *(const struct slice *)(const void *)((const char *)mail + role_type(trigger->key)->field);

	if (!find_key(view->config, trigger->key, mail, key_r))
		return GUARD_SPARES;
	if (list && (is_excepted(judge, view, list, value) ||
		     (trigger->key == ROLE_CLIENT && is_excepted(judge, view, list, mail->client_name))))
		return GUARD_SPARES;
	if (!*trigger->on)
		return GUARD_COUNTS;
	if (!mail_path_bare(mail->sender).len || networks_contain(&view->config->trusted_networks, mail->client))
		return GUARD_SPARES;

	enum guard_result result = check_allows(judge, view, *mail);

	if (result != GUARD_COUNTS || trigger->key != ROLE_ENVELOPE || mail->spf == SPF_PASS)
		return result;
	return mail->spf ? GUARD_SPARES : GUARD_NEEDS_SPF;
}
