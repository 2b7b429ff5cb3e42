#include "tools/loader/fetch/download.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/coding.h"
#include "base/units.h"
#include "base/url.h"
#include "base/version.h"
#include "tools/input/stream/late.h"

#define REDIRECTS_MAX 5L
#define CONNECT_SECONDS 20L
#define STALL_SECONDS 30L
#define STALL_BYTES_A_SECOND 30L

enum {
	HTTP_OK = 200,
	HTTP_NOT_MODIFIED = 304,
	HTTP_UNAUTHORIZED = 401,
	HTTP_FORBIDDEN = 403,
	HTTP_PROXY_UNAUTHORIZED = 407
};

struct transfer {
	CURL *curl;
	struct curl_slist *headers, *conditions; /* the second follow the first header, or are cut off from it */
	const struct validators *validators;
	const struct download_limits *limits;
	struct file *file;
	struct observer *observer;
	uint64_t received;
	bool ends_in_line; /* the last byte so far is no line end */
	bool failed_here; /* and `err` says why */
	struct error *err;
	char detail[CURL_ERROR_SIZE];
};

static long response_code(const struct transfer *transfer)
{
	long code = 0;

	LATE(curl_easy_getinfo)(transfer->curl, CURLINFO_RESPONSE_CODE, &code);
	return code;
}

static int refuse_status(long code, struct error *err)
{
	if (code == HTTP_PROXY_UNAUTHORIZED)
		return error_set(err, "the proxy answered HTTP 407: it wants a user and password; give them in "
				      "http_proxy or https_proxy");
	return error_set(err, "the server answered HTTP %ld; check %s", code,
			 code == HTTP_UNAUTHORIZED || code == HTTP_FORBIDDEN ? "the credentials in the list's source"
									     : "the list's source, or try again later");
}

static int store_body(struct transfer *transfer, const char *data, size_t len, struct error *err)
{
	uint64_t limit = transfer->limits->size;
	curl_off_t promised = -1;

	if (response_code(transfer) != HTTP_OK)
		return refuse_status(response_code(transfer), err);
	LATE(curl_easy_getinfo)(transfer->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &promised);
	if (transfer->received + len > limit || (promised > 0 && (uint64_t)promised > limit))
		return error_set(
			err, "the download is larger than %s, the limit; raise --max-size, or make room on the disk",
			format_size(limit).text);
	if (file_write(transfer->file, data, len, transfer->received, err) < 0)
		return -1;
	transfer->received += len;
	transfer->ends_in_line = len && data[len - 1] != '\n' && data[len - 1] != '\r';
	transfer->observer->done = transfer->received;
	transfer->observer->total = promised > 0 ? (uint64_t)promised : 0;
	return 0;
}

static size_t on_body(char *data, size_t size, size_t count, void *context)
{
	struct transfer *transfer = context;

	transfer->failed_here = store_body(transfer, data, size * count, transfer->err) < 0;
	return transfer->failed_here ? 0 : size * count;
}

static bool add_header(struct transfer *transfer, const char *name, const char *value)
{
	char line[VALIDATOR_MAX + 32];

	if (!*value)
		return true;
	snprintf(line, sizeof(line), "%s: %s", name, value);
	struct curl_slist *headers = LATE(curl_slist_append)(transfer->headers, line);

	if (headers)
		transfer->headers = headers;
	return headers;
}

static struct formatted hash_of_url(CURL *curl)
{
	struct formatted hash;
	char *url = NULL;

	LATE(curl_easy_getinfo)(curl, CURLINFO_EFFECTIVE_URL, &url);
	snprintf(hash.text, sizeof(hash.text), "%016" PRIx64, url_checksum(url ? url : ""));
	return hash;
}

/* Runs before each request of a chain of redirects. Validators speak only for the URL that gave them. */
static int on_request(void *context, char *remote_ip, char *local_ip, int remote_port, int local_port)
{
	struct transfer *transfer = context;
	bool gave_them = strcmp(hash_of_url(transfer->curl).text, transfer->validators->url) == 0;

	transfer->headers->next = gave_them ? transfer->conditions : NULL;
	return CURL_PREREQFUNC_OK;
}

static int configure(struct transfer *transfer, const char *url, const struct validators *validators, struct error *err)
{
	const char *authorities = getenv("SSL_CERT_FILE");
	bool secure = slice_starts_with_word(slice_of(url), "https:");
	CURL *curl = transfer->curl;
	CURLcode (*set)(CURL *, CURLoption, ...) = LATE(curl_easy_setopt);

	/* The body is stored as it comes, and unpacked later under the limits that hold for any input. */
	if (!add_header(transfer, "Accept-Encoding", "gzip") ||
	    !add_header(transfer, "If-None-Match", validators->etag) ||
	    !add_header(transfer, "If-Modified-Since", validators->last_modified))
		return error_no_memory(err);
	transfer->validators = validators;
	transfer->conditions = transfer->headers->next;
	if (set(curl, CURLOPT_URL, url) || set(curl, CURLOPT_PREREQFUNCTION, on_request) ||
	    set(curl, CURLOPT_PREREQDATA, transfer) || set(curl, CURLOPT_PROTOCOLS_STR, "http,https") ||
	    set(curl, CURLOPT_REDIR_PROTOCOLS_STR, secure ? "https" : "http,https") ||
	    set(curl, CURLOPT_FOLLOWLOCATION, 1L) || set(curl, CURLOPT_MAXREDIRS, REDIRECTS_MAX) ||
	    set(curl, CURLOPT_HTTPHEADER, transfer->headers) ||
	    set(curl, CURLOPT_USERAGENT, "bloomgate/" BLOOMGATE_VERSION) ||
	    set(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS) || set(curl, CURLOPT_LOW_SPEED_TIME, STALL_SECONDS) ||
	    set(curl, CURLOPT_LOW_SPEED_LIMIT, STALL_BYTES_A_SECOND) ||
	    set(curl, CURLOPT_TIMEOUT_MS, (long)(transfer->limits->time / MILLISECOND)) ||
	    set(curl, CURLOPT_ERRORBUFFER, transfer->detail) || set(curl, CURLOPT_WRITEFUNCTION, on_body) ||
	    set(curl, CURLOPT_WRITEDATA, transfer) ||
	    (authorities && *authorities && set(curl, CURLOPT_CAINFO, authorities)))
		return error_set(err, "libcurl refuses the options for this download");
	return 0;
}

/* libcurl's detail is shown only where it cannot quote the URL. */
static int explain_failure(const struct transfer *transfer, CURLcode code, struct error *err)
{
	long system_code = 0, proxy_code = 0;

	LATE(curl_easy_getinfo)(transfer->curl, CURLINFO_HTTP_CONNECTCODE, &proxy_code);
	if (proxy_code == HTTP_PROXY_UNAUTHORIZED)
		return refuse_status(proxy_code, err);
	switch (code) {
	case CURLE_PARTIAL_FILE:
		return error_set(err, "the download was cut short (%s); try again later", transfer->detail);
	case CURLE_PEER_FAILED_VERIFICATION:
		return error_set(err,
				 "the server's certificate is not trusted (%s); name its authority in SSL_CERT_FILE",
				 transfer->detail);
	case CURLE_OPERATION_TIMEDOUT:
		return error_set(err,
				 "timed out: the server stalled, or took over %s; try again later, or raise --timeout",
				 format_duration(transfer->limits->time).text);
	case CURLE_TOO_MANY_REDIRECTS:
		return error_set(err, "more than %ld redirects; check the list's source", REDIRECTS_MAX);
	case CURLE_UNSUPPORTED_PROTOCOL:
		return error_set(err, "the reply is not HTTP, or redirects to another protocol or from https to http; "
				      "check the list's source");
	case CURLE_URL_MALFORMAT:
		return error_set(err,
				 "the URL is malformed; write any / ? # or @ in a password as %%2F %%3F %%23 or %%40");
	default:
		LATE(curl_easy_getinfo)(transfer->curl, CURLINFO_OS_ERRNO, &system_code);
		if (system_code)
			error_fill_sys(err, (int)system_code, "%s", LATE(curl_easy_strerror)(code));
		else
			error_fill(err, 0, "%s", LATE(curl_easy_strerror)(code));
		return error_hint(err, "check the list's source, or try again later");
	}
}

/* Empty unless the last response has it, in a form that is safe to send back. */
static void copy_header(CURL *curl, const char *name, char value_r[VALIDATOR_MAX + 1])
{
	struct curl_header *header;
	bool usable = LATE(curl_easy_header)(curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK &&
		      slice_copy(slice_of(header->value), value_r, VALIDATOR_MAX + 1);

	for (const char *at = value_r; usable && *at; at++)
		usable = *at >= ' ' && *at <= '~';
	if (!usable)
		value_r[0] = '\0';
}

static void renew(CURL *curl, struct validators *validators)
{
	char date[VALIDATOR_MAX + 1];

	slice_copy(slice_of(hash_of_url(curl).text), validators->url, sizeof(validators->url));
	copy_header(curl, "ETag", validators->etag);
	copy_header(curl, "Last-Modified", validators->last_modified);
	copy_header(curl, "Date", date);
	/* A file that is served in the second in which it was written may change again unseen (RFC 9110, 8.8.2.2). */
	if (strcmp(date, validators->last_modified) == 0)
		validators->last_modified[0] = '\0';
}

static bool may_be_cut(const struct transfer *transfer)
{
	char coding[VALIDATOR_MAX + 1];
	curl_off_t promised = -1;
	long version = 0;

	LATE(curl_easy_getinfo)(transfer->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &promised);
	LATE(curl_easy_getinfo)(transfer->curl, CURLINFO_HTTP_VERSION, &version);
	copy_header(transfer->curl, "Transfer-Encoding", coding);
	return transfer->ends_in_line && promised < 0 && version < CURL_HTTP_VERSION_2_0 &&
	       !strcasestr(coding, "chunked");
}

static int perform(struct transfer *transfer, struct validators *validators, struct error *err)
{
	transfer->observer->begin(transfer->observer, "downloading");
	CURLcode code = LATE(curl_easy_perform)(transfer->curl);

	transfer->observer->begin(transfer->observer, NULL);
	if (transfer->failed_here)
		return -1;
	if (code != CURLE_OK)
		return explain_failure(transfer, code, err);
	if (response_code(transfer) == HTTP_NOT_MODIFIED && transfer->headers->next)
		return DOWNLOAD_UNCHANGED;
	if (response_code(transfer) != HTTP_OK)
		return refuse_status(response_code(transfer), err);
	/* With validators, a download that was cut would stay until the source changes. */
	if (may_be_cut(transfer)) {
		*validators = (struct validators){ 0 };
		return DOWNLOAD_MAY_BE_CUT;
	}
	renew(transfer->curl, validators);
	return DOWNLOAD_WHOLE;
}

int download(const char *url, const struct download_limits *limits, struct validators *validators, struct file *file,
	     struct observer *observer, struct error *err)
{
	struct transfer transfer = { .limits = limits, .file = file, .observer = observer, .err = err };
	int result = -1;

	if (late_load(LIBCURL, err) < 0)
		return -1;
	if (LATE(curl_global_init)(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		return error_set(err, "cannot start libcurl");
	transfer.curl = LATE(curl_easy_init)();
	if (!transfer.curl)
		result = error_no_memory(err);
	else if (configure(&transfer, url, validators, err) == 0)
		result = perform(&transfer, validators, err);
	LATE(curl_easy_cleanup)(transfer.curl);
	if (transfer.conditions)
		transfer.headers->next = transfer.conditions;
	LATE(curl_slist_free_all)(transfer.headers);
	LATE(curl_global_cleanup)();
	return result;
}
