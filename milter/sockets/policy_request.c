#include "milter/sockets/policy_request.h"

#include "base/words.h"

static const struct {
	struct slice name;
	size_t offset;
} attributes[] = {
#define ATTRIBUTE(name, field) \
	{ \
		{ name, sizeof(name) - 1 }, offsetof(struct policy_request, field) \
	}
	ATTRIBUTE("request", request),
	ATTRIBUTE("protocol_state", protocol_state),
	ATTRIBUTE("instance", instance),
	ATTRIBUTE("server_port", server_port),
	ATTRIBUTE("policy_context", context),
	ATTRIBUTE("reverse_client_name", reverse_name),
	ATTRIBUTE("queue_id", mail.queue_id),
	ATTRIBUTE("client_address", mail.client),
	ATTRIBUTE("client_name", mail.client_name),
	ATTRIBUTE("helo_name", mail.helo),
	ATTRIBUTE("sasl_username", mail.login),
	ATTRIBUTE("sender", mail.sender),
	ATTRIBUTE("recipient", mail.recipient),
#undef ATTRIBUTE
};

static bool read_attribute(struct slice line, struct policy_request *request)
{
	struct slice name = before_first(line, '=');

	if (!name.len || name.len == line.len || has_char(line, '\0'))
		return false;
	for (size_t i = 0; i < COUNT_OF(attributes); i++)
		if (slice_equal(name, attributes[i].name))
			*(struct slice *)(void *)((char *)request + attributes[i].offset) =
				slice_skip(line, name.len + 1);
	return true;
}

static enum request_state broken(const char *cause, const char **cause_r)
{
	*cause_r = cause;
	return REQUEST_BROKEN;
}

enum request_state policy_request_take(struct slice *input, struct policy_request *request_r, const char **cause_r)
{
	struct slice rest = slice_make(input->data, input->len < POLICY_REQUEST_MAX ? input->len : POLICY_REQUEST_MAX);
	struct slice line;

	*request_r = (struct policy_request){ 0 };
	for (size_t i = 0; i < COUNT_OF(attributes); i++)
		*(struct slice *)(void *)((char *)request_r + attributes[i].offset) = slice_of("");
	while (has_char(rest, '\n') && take_line(&rest, &line)) {
		if (line.len && line.data[line.len - 1] == '\r')
			line.len--;
		if (line.len && !read_attribute(line, request_r))
			return broken("a line is not name=value", cause_r);
		if (line.len)
			continue;
		if (!slice_equal(request_r->request, slice_of("smtpd_access_policy")))
			return broken("it lacks request=smtpd_access_policy", cause_r);
		*input = slice_skip(*input, (size_t)(rest.data - input->data));
		return REQUEST_WHOLE;
	}
	return input->len >= POLICY_REQUEST_MAX ? broken("it is over 64 KiB", cause_r) : REQUEST_PARTIAL;
}
