/*
 * Whoever asks runs spf_check() against the cache. If an answer is missing, the check joins those under way, and the
 * thread sends its query and runs it again at each answer. A check holds the answers that it has had, so that it ends
 * even if they cannot be cached. It has a c-ares channel of its own, and with that a fresh port and a fresh reading of
 * /etc/resolv.conf.
 */
#include "blocklist/verdict/spf/prover.h"

#include <ares.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/coding.h"
#include "base/env.h"
#include "base/thread.h"
#include "blocklist/verdict/spf/answer.h"
#include "blocklist/verdict/spf/spf.h"
#include "store/common/cache.h"

#define CHECKS_MAX 128
#define CACHE_BYTES (8 * MIB)
/* For the answers of one check. RFC 7208's limits allow it 111 of them, and ask that it be given 20 seconds. */
#define ANSWERS_MAX 128
#define ANSWER_BYTES_MAX (128 * KIB)
#define CHECK_TIME_MAX (20 * SECOND)
/* c-ares doubles the wait with each try. */
#define FIRST_TRY SECOND
#define TRIES 4
/* An MTA may try again long after the answers have expired, and then asks once for each recipient. */
#define LATE_RESULT_KEPT HOUR
#define LATE_RESULT_USED (10 * SECOND)
#define SOCKETS_MAX 4

/* What the cache holds: the records of a name, or a result for which nobody had waited. */
struct item {
	uint64_t expires;
	bool failed;
	size_t key_len, value_len;
	char bytes[];
};

struct check {
	struct prover *prover;
	struct buf key, query; /* each starts with the resolvers and a NUL; the query goes on with a type and a name */
	struct envelope mail;
	struct buf mail_text;
	struct cache_block *answers[ANSWERS_MAX];
	size_t answer_count, answer_bytes;
	ares_channel channel;
	bool sent; /* the query, whose answer has not come */
	uint64_t began;
	bool over; /* the thread has let go of it, and its last waiter frees it */
	unsigned waiters;
	enum spf_result result;
};

struct prover {
	struct cache *cache;
	int wakeup;
	pthread_t thread;

	pthread_mutex_t mutex; /* over the rest, and over the checks that are under way or waited for */
	pthread_cond_t finished;
	struct check *checks[CHECKS_MAX];
	size_t check_count, waiters;
	bool interrupted;
	struct prover_counters counters;
};

static uint64_t now(void)
{
	return env_monotonic(env_system());
}

static struct item *item_of(struct cache_block *block)
{
	return (struct item *)(void *)cache_block_data(block);
}

static bool has_key(struct cache_block *block, struct slice key)
{
	return slice_equal(slice_make(item_of(block)->bytes, item_of(block)->key_len), key);
}

/* The item, which is held, or NULL. */
static struct cache_block *recall(struct prover *prover, struct slice key)
{
	struct cache_block *block = cache_find(prover->cache, 0, checksum(key.data, key.len, 0));

	if (block && (!has_key(block, key) || item_of(block)->expires <= now()))
		cache_release(&block);
	return block;
}

/* Likewise. */
static struct cache_block *remember(struct prover *prover, struct slice key, struct slice value, uint64_t lifetime)
{
	struct cache_block *block;
	struct error ignored;

	if (cache_block_create(sizeof(struct item) + key.len + value.len, &block, &ignored) < 0)
		return NULL;
	*item_of(block) = (struct item){ now() + lifetime, false, key.len, value.len };
	memcpy(mempcpy(item_of(block)->bytes, key.data, key.len), value.data, value.len);
	if (lifetime)
		cache_replace(prover->cache, 0, checksum(key.data, key.len, 0), block);
	return block;
}

static void hold_answer(struct check *check, struct cache_block *block)
{
	check->answers[check->answer_count++] = block;
	check->answer_bytes += item_of(block)->value_len;
}

static enum dns_state look_up(void *context, const char *name, ns_type type, struct slice *records_r)
{
	struct check *check = context;
	size_t at = 0;

	buf_clear(&check->query);
	buf_printf(&check->query, "%s%c%c%s", check->key.data, '\0', type, name);
	while (at < check->answer_count && !has_key(check->answers[at], buf_slice(&check->query)))
		at++;
	if (at == ANSWERS_MAX || check->answer_bytes > ANSWER_BYTES_MAX || check->query.failed)
		return DNS_FAILED;
	if (at == check->answer_count) {
		struct cache_block *cached = recall(check->prover, buf_slice(&check->query));

		if (!cached)
			return DNS_PENDING;
		hold_answer(check, cached);
	}

	const struct item *item = item_of(check->answers[at]);

	*records_r = slice_make(item->bytes + item->key_len, item->value_len);
	return item->failed ? DNS_FAILED : DNS_ANSWERED;
}

static const char *type_and_name(struct check *check)
{
	return buf_string(&check->query) + strlen(check->key.data) + 1;
}

static void on_reply(void *context, int status, int timeouts, unsigned char *reply, int len)
{
	struct check *check = context;
	AUTO(buf_free) struct buf records = { 0 };
	uint32_t ttl = 0;
	bool answered =
		reply ? answer_read(slice_make(reply, (size_t)len), (ns_type)*type_and_name(check), &records, &ttl)
		      : status == ARES_ENOTFOUND || status == ARES_EBADNAME;
	struct cache_block *block =
		remember(check->prover, buf_slice(&check->query), answered ? buf_slice(&records) : slice_of(""),
			 answered ? ttl * SECOND : 0);

	check->sent = false;
	if (block && !answered)
		item_of(block)->failed = true;
	if (block)
		hold_answer(check, block);
	else if (!check->result)
		check->result = SPF_TEMPERROR;
}

static bool open_channel(struct check *check)
{
	struct ares_options options = { ARES_FLAG_EDNS, FIRST_TRY / MILLISECOND, TRIES, .ednspsz = 1232 };
	const int given = ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_EDNSPSZ;

	return check->channel ||
	       (ares_init_options(&check->channel, &options, given) == ARES_SUCCESS &&
		(!check->key.data[0] || ares_set_servers_ports_csv(check->channel, check->key.data) == ARES_SUCCESS));
}

/* Until it has its result, or waits for a reply. */
static void advance(struct check *check)
{
	while (!check->result && !check->sent && !(check->result = spf_check(&check->mail, look_up, check))) {
		check->sent = open_channel(check);
		if (check->sent)
			ares_query(check->channel, type_and_name(check) + 1, ns_c_in, *type_and_name(check), on_reply,
				   check);
		else
			check->result = SPF_TEMPERROR;
	}
	if (!check->result && (check->prover->interrupted || now() - check->began > CHECK_TIME_MAX))
		check->result = SPF_TEMPERROR;
}

static void check_free(struct check *check)
{
	while (check->answer_count)
		cache_release(&check->answers[--check->answer_count]);
	buf_free(&check->key);
	buf_free(&check->query);
	buf_free(&check->mail_text);
	free(check);
}

/* Its result also serves a retry that has begun a check of its own meanwhile. */
static void finish(struct prover *prover, struct check *check)
{
	bool is_late = !check->waiters;

	if (check->channel)
		ares_destroy(check->channel);
	for (size_t i = 0; check->result != SPF_TEMPERROR && i < prover->check_count; i++)
		if (slice_equal(buf_slice(&prover->checks[i]->key), buf_slice(&check->key)))
			prover->checks[i]->result = check->result;
	if (is_late && check->result != SPF_TEMPERROR) {
		struct cache_block *block = remember(prover, buf_slice(&check->key),
						     slice_make(&(char){ (char)check->result }, 1), LATE_RESULT_KEPT);

		cache_release(&block);
	}
	check->over = true;
	if (is_late)
		check_free(check);
	pthread_cond_broadcast(&prover->finished);
}

/* Waits until a reply, a new check or the time for another try has come. */
static void exchange_packets(struct prover *prover)
{
	struct pollfd watched[CHECKS_MAX * SOCKETS_MAX + 1];
	struct timeval limit = { 1, 0 }, shorter;
	size_t count = prover->check_count;
	eventfd_t ignored;

	for (size_t i = 0; i < count; i++) {
		ares_socket_t sockets[SOCKETS_MAX];
		unsigned bits = (unsigned)ares_getsock(prover->checks[i]->channel, sockets, SOCKETS_MAX);

		limit = *ares_timeout(prover->checks[i]->channel, &limit, &shorter);
		for (size_t j = 0; j < SOCKETS_MAX; j++, bits >>= 1) {
			short events =
				(short)((bits & 1 ? POLLIN : 0) | (bits >> ARES_GETSOCK_MAXNUM & 1 ? POLLOUT : 0));

			watched[i * SOCKETS_MAX + j] = (struct pollfd){ events ? sockets[j] : -1, events };
		}
	}
	watched[count * SOCKETS_MAX] = (struct pollfd){ prover->wakeup, POLLIN };
	pthread_mutex_unlock(&prover->mutex);
	poll(watched, count * SOCKETS_MAX + 1, count ? (int)(limit.tv_sec * 1000 + limit.tv_usec / 1000 + 1) : -1);
	eventfd_read(prover->wakeup, &ignored);
	pthread_mutex_lock(&prover->mutex);
	for (const struct pollfd *one = watched; one < watched + count * SOCKETS_MAX; one++)
		if (one->revents || (one - watched) % SOCKETS_MAX == 0)
			ares_process_fd(prover->checks[(one - watched) / SOCKETS_MAX]->channel,
					one->revents & ~POLLOUT ? one->fd : ARES_SOCKET_BAD,
					one->revents & POLLOUT ? one->fd : ARES_SOCKET_BAD);
}

static void *run(void *argument)
{
	struct prover *prover = argument;

	pthread_mutex_lock(&prover->mutex);
	for (size_t i = 0; prover->check_count || !prover->interrupted;) {
		if (i == prover->check_count) {
			exchange_packets(prover);
			i = 0;
			continue;
		}

		struct check *check = prover->checks[i++];

		advance(check);
		if (!check->result)
			continue;
		prover->checks[i - 1] = prover->checks[--prover->check_count];
		finish(prover, check);
		i = 0;
	}
	pthread_mutex_unlock(&prover->mutex);
	return NULL;
}

int prover_start(struct prover **prover_r, struct error *err)
{
	struct prover *prover = calloc(1, sizeof(*prover));

	if (!prover)
		return error_no_memory(err);
	*prover = (struct prover){ .wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
				   .mutex = PTHREAD_MUTEX_INITIALIZER,
				   .finished = PTHREAD_COND_INITIALIZER };
	if (prover->wakeup < 0 || ares_library_init(ARES_LIB_INIT_ALL) != ARES_SUCCESS) {
		error_fill_sys(err, errno, "cannot prepare to ask DNS");
	} else if (cache_create(CACHE_BYTES, &prover->cache, err) == 0 &&
		   thread_start(&prover->thread, "spf", run, prover, err) == 0) {
		*prover_r = prover;
		return 0;
	}
	cache_destroy(&prover->cache);
	close(prover->wakeup);
	free(prover);
	return -1;
}

void prover_interrupt(struct prover *prover)
{
	if (!prover)
		return;
	pthread_mutex_lock(&prover->mutex);
	prover->interrupted = true;
	pthread_mutex_unlock(&prover->mutex);
	eventfd_write(prover->wakeup, 1);
}

void prover_stop(struct prover **prover)
{
	if (!*prover)
		return;
	prover_interrupt(*prover);
	pthread_join((*prover)->thread, NULL);
	cache_destroy(&(*prover)->cache);
	close((*prover)->wakeup);
	free(*prover);
	*prover = NULL;
}

static enum spf_result recall_result(struct check *check)
{
	AUTO(cache_release) struct cache_block *block = recall(check->prover, buf_slice(&check->key));
	enum spf_result result = spf_check(&check->mail, look_up, check);

	if (result || !block)
		return result;
	item_of(block)->expires = smaller(item_of(block)->expires, now() + LATE_RESULT_USED);
	return (enum spf_result)item_of(block)->bytes[check->key.len];
}

/* The check to wait for, or NULL if there is no room. An older one may sit out a long pause between two tries. */
static struct check *enlist(struct prover *prover, struct check *check, size_t room)
{
	struct check *oldest = NULL;

	for (size_t i = 0; i < prover->check_count; i++) {
		struct check *other = prover->checks[i];

		if (other->began + FIRST_TRY > check->began &&
		    slice_equal(buf_slice(&other->key), buf_slice(&check->key)))
			return other;
		if (!other->waiters && !other->result && (!oldest || other->began < oldest->began))
			oldest = other;
	}
	/* Checks of one dead domain must not keep out all others. */
	if (oldest && prover->check_count >= CHECKS_MAX * 3 / 4)
		oldest->result = SPF_TEMPERROR;
	if (prover->check_count >= room || prover->interrupted)
		return NULL;
	eventfd_write(prover->wakeup, 1);
	return prover->checks[prover->check_count++] = check;
}

/* Takes over the check. One that finds no room to wait still runs, for the retry. */
static enum spf_result await(struct prover *prover, struct check *own, uint64_t patience)
{
	bool is_mail = patience <= PROVER_PATIENCE;
	struct check *check = enlist(prover, own, is_mail ? CHECKS_MAX : CHECKS_MAX / 2);
	uint64_t began = own->began, waited = 0;

	if (check != own)
		check_free(own);
	if (!check || (is_mail && prover->waiters == PROVER_WAITERS_MAX)) {
		prover->counters.turned_away++;
		return SPF_TEMPERROR;
	}
	prover->waiters += is_mail;
	for (check->waiters++; !check->over && waited < patience; waited = now() - began)
		condition_wait(&prover->finished, &prover->mutex, patience - waited);
	prover->waiters -= is_mail;
	prover->counters.waits++;
	prover->counters.wait_time += waited;
	prover->counters.overdue += !check->over;

	enum spf_result result = check->over ? check->result : SPF_TEMPERROR;

	if (!--check->waiters && check->over)
		check_free(check);
	return result;
}

enum spf_result prover_ask(struct prover *prover, struct slice resolvers, const struct envelope *mail,
			   uint64_t patience)
{
	struct check *check = calloc(1, sizeof(*check));
	struct error ignored;

	if (!check)
		return SPF_TEMPERROR;
	*check = (struct check){ prover, .began = now(),
				 .mail = { .client = mail->client, .helo = mail->helo, .sender = mail->sender } };
	buf_printf(&check->key, "%.*s%c%c%.*s%c%.*s%c%.*s", SLICE_ARGS(resolvers), '\0', '\0', SLICE_ARGS(mail->client),
		   '\0', SLICE_ARGS(mail->helo), '\0', SLICE_ARGS(mail->sender));

	bool failed = check->key.failed || envelope_keep(&check->mail, &check->mail_text, &ignored) < 0;

	pthread_mutex_lock(&prover->mutex);

	enum spf_result result = failed ? SPF_TEMPERROR : recall_result(check);

	if (result)
		check_free(check);
	else
		result = await(prover, check, patience);
	prover->counters.results[result]++;
	pthread_mutex_unlock(&prover->mutex);
	return result;
}

struct prover_counters prover_get_counters(struct prover *prover)
{
	pthread_mutex_lock(&prover->mutex);

	struct prover_counters counters = prover->counters;

	pthread_mutex_unlock(&prover->mutex);
	return counters;
}
