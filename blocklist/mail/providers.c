#include "blocklist/mail/providers.h"

#include "base/words.h"

static const char *const names[] = {
	[PROVIDER_MAILBOXES] =
		"gmail.com googlemail.com outlook.com outlook.de outlook.es outlook.fr outlook.it outlook.jp "
		"hotmail.com hotmail.ca hotmail.co.uk hotmail.de hotmail.es hotmail.fr hotmail.it live.com live.ca "
		"live.co.uk live.de live.fr live.it live.nl msn.com yahoo.com yahoo.ca yahoo.co.in yahoo.co.jp "
		"yahoo.co.uk yahoo.com.ar yahoo.com.au yahoo.com.br yahoo.com.mx yahoo.de yahoo.es yahoo.fr "
		"yahoo.it ymail.com rocketmail.com aol.com icloud.com me.com mac.com proton.me protonmail.com "
		"protonmail.ch pm.me tutanota.com tuta.com fastmail.com zoho.com zohomail.com mail.com gmx.com "
		"gmx.net gmx.de gmx.at gmx.ch web.de t-online.de freenet.de orange.fr wanadoo.fr free.fr sfr.fr "
		"laposte.net libero.it virgilio.it btinternet.com sky.com comcast.net att.net verizon.net "
		"sbcglobal.net cox.net charter.net bigpond.com mail.ru bk.ru inbox.ru list.ru yandex.ru yandex.com "
		"ya.ru rambler.ru ukr.net seznam.cz wp.pl o2.pl onet.pl interia.pl qq.com foxmail.com 163.com "
		"126.com yeah.net sina.com sohu.com naver.com daum.net hanmail.net docomo.ne.jp rediffmail.com "
		"uol.com.br bol.com.br",
	[PROVIDER_HOSTS] =
		"google.com microsoft.com office365.com apple.com yahoo.net yahoodns.net messagingengine.com "
		"tutanota.de zoho.eu zoho.in zohomail.eu yandex.net mailbox.org posteo.de kundenserver.de "
		"perfora.net rzone.de mail-out.ovh.net emailsrvr.com",
	[PROVIDER_SENDING_SERVICE] =
		"amazonses.com sendgrid.net sendgrid.com mailgun.org mailgun.net mailgun.info mailgun.us "
		"mailgun.com mandrillapp.com mcsv.net mcdlv.net rsgsv.net mailchimp.com mailchimpapp.net "
		"sparkpostmail.com sparkpostmail1.com mtasv.net postmarkapp.com mailjet.com sendinblue.com "
		"brevo.com brevosend.com sender-sib.com constantcontact.com ccsend.com createsend.com "
		"exacttarget.com salesforce.com mktomail.com hubspotemail.net klaviyomail.com mlsend.com "
		"mailersend.net aweber.com getresponse.com emsd1.com elasticemail.com smtp2go.com smtpcorp.com "
		"smtp.com socketlabs.com email-od.com customeriomail.com zendesk.com shopifyemail.com substack.com "
		"bounces.google.com googlegroups.com groups.io mailchannels.net pphosted.com ppe-hosted.com "
		"mimecast.com messagelabs.com iphmx.com barracudanetworks.com antispamcloud.com "
		"cloudflare-email.net cloudflare-email.com forwardemail.net improvmx.com simplelogin.co pobox.com",
};

struct slice provider_names(enum provider_kind kind)
{
	return slice_of(names[kind]);
}

bool name_is_within(struct slice name, struct slice parent)
{
	if (name.len < parent.len)
		return false;

	size_t start = name.len - parent.len;

	return (!start || name.data[start - 1] == '.') && slice_equal(slice_skip(name, start), parent);
}

static bool names_include(struct slice words, struct slice word)
{
	const char *end = words.data + words.len;

	for (const char *at = words.data; (at = memmem(at, (size_t)(end - at), word.data, word.len)); at++)
		if ((at == words.data || at[-1] == ' ') && (at + word.len == end || at[word.len] == ' '))
			return true;
	return false;
}

bool provider_covers(enum provider_kind kind, struct slice name)
{
	for (; has_char(name, '.'); name = slice_skip(name, before_first(name, '.').len + 1))
		if (names_include(provider_names(kind), name))
			return true;
	return false;
}
