/*
 * One thread takes outcomes from a queue. For each trigger that counts one, the guards give a key, the trigger's tally
 * counts it, and the keys that reach the count are listed together. An outcome that needs SPF goes to a pool, so that a
 * slow domain holds up no other, and comes back through the queue with the result, for that one trigger.
 */
#include "blocklist/service/triggers/triggers.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/pool.h"
#include "base/queue.h"
#include "blocklist/service/triggers/guards.h"
#include "blocklist/service/triggers/listings.h"
#include "blocklist/service/triggers/tally.h"
#include "blocklist/verdict/spf/prover.h"

#define CAPACITY (4 * MIB)
/* Outcomes that come this close together share a wake-up and a sync. */
#define GATHER (5 * MILLISECOND)
#define BATCH_OUTCOMES 256
#define PROOF_THREADS 16
#define PROOFS_MAX 1024
#define PROOF_PATIENCE (5 * SECOND)
/* The policy server's messages that are remembered, so that each counts once. */
#define INSTANCES_MAX 65536
#define WARNING_INTERVAL (10 * SECOND)

/* It lasts until the stop, so others read its counts with no lock. */
struct trigger_state {
	struct trigger_state *next;
	char name[LIST_NAME_MAX + 1];
	_Atomic uint64_t events, spared;
	struct allowance allowance;
	struct tally *tally;
};

struct triggers {
	struct service *service;
	struct env *env;
	struct queue *queue;
	_Atomic(struct trigger_state *) states;
	_Atomic uint64_t dropped, proofs;
	atomic_bool stopping;

	/* The counting thread's. */
	struct config *config;
	struct judge *judge;
	struct pool *provers; /* from the first need on */
	struct tally *instances;
	struct buf due, name; /* the first holds struct due_listing */
	uint64_t seed, now, next_warning;
};

/* An outcome as it is queued. */
struct item {
	struct outcome outcome;
	struct audit_record record;
	struct slice only; /* the trigger for which SPF was asked, or empty */
};

static void push(struct triggers *triggers, const struct outcome *outcome, const char *only)
{
	AUTO(buf_free) struct buf item = { 0 };

	buf_reserve(&item, 512);
	encode_le64(&item, env_monotonic(triggers->env));
	encode_varint(&item, outcome->count);
	encode_slice(&item, outcome->instance);
	encode_slice(&item, slice_of(only));
	audit_record_encode(&item, outcome->record);
	if (item.failed)
		triggers->dropped++;
	else
		queue_push(triggers->queue, buf_slice(&item));
}

void triggers_push(struct triggers *triggers, const struct outcome *outcome)
{
	push(triggers, outcome, NULL);
}

struct proof {
	struct pool_job job;
	struct triggers *triggers;
	struct config *config;
	const struct trigger_config *trigger;
	struct buf record;
};

static void prove(void *context)
{
	struct proof *proof = context;
	struct triggers *triggers = proof->triggers;
	struct audit_record record;
	struct error ignored;

	if (triggers->stopping || audit_record_decode(buf_slice(&proof->record), &record, &ignored) < 0) {
		triggers->dropped++;
	} else {
		record.mail.spf = prover_ask(triggers->service->prover, buf_slice(&proof->config->resolvers),
					     &record.mail, PROOF_PATIENCE);
		push(triggers, &(struct outcome){ &record, 1 }, proof->trigger->name);
	}
	triggers->proofs--;
	config_release(&proof->config);
	buf_free(&proof->record);
	free(proof);
}

static int ask_spf(struct triggers *triggers, const struct trigger_config *trigger, const struct audit_record *record,
		   struct error *err)
{
	if (triggers->stopping || triggers->proofs >= PROOFS_MAX)
		return error_set(err, "too many events wait for SPF; check the resolver");
	if (!triggers->provers && pool_start("trigger-spf", PROOF_THREADS, &triggers->provers, err) < 0)
		return -1;

	struct proof *proof = malloc(sizeof(*proof));

	if (!proof)
		return error_no_memory(err);
	*proof = (struct proof){ { prove, proof }, triggers, config_hold(triggers->config), trigger };
	audit_record_encode(&proof->record, record);
	triggers->proofs++;
	pool_submit(triggers->provers, &proof->job);
	return 0;
}

static struct trigger_state *find_state(struct triggers *triggers, const char *name)
{
	struct trigger_state *state = triggers->states;

	while (state && strcmp(state->name, name) != 0)
		state = state->next;
	return state;
}

static struct trigger_state *make_state(struct triggers *triggers, const char *name)
{
	struct trigger_state *state = find_state(triggers, name);

	if (!state && (state = calloc(1, sizeof(*state)))) {
		state->next = triggers->states;
		slice_copy(slice_of(name), state->name, sizeof(state->name));
		triggers->states = state;
	}
	return state;
}

/* The seed keeps strangers from choosing keys that share a chain. */
static int add_events(struct triggers *triggers, struct tally **tally, uint32_t capacity, uint64_t period,
		      uint32_t events, uint32_t *count_r, struct error *err)
{
	if (buf_check(&triggers->name, err) < 0 || (!*tally && tally_create(capacity, tally, err) < 0))
		return -1;

	XXH128_hash_t hash = XXH3_128bits_withSeed(triggers->name.data, triggers->name.len, triggers->seed);

	while (events--)
		*count_r = tally_add(*tally, (struct key128){ hash.high64, hash.low64 }, triggers->now, period);
	return 0;
}

static void note_due(struct triggers *triggers, struct due_listing *due, const struct audit_record *record,
		     uint32_t count)
{
	const struct trigger_config *trigger = due->trigger;
	struct slice queue_id = record->mail.queue_id;
	struct formatted number = format_count(count), period = format_duration(trigger->count.period);
	const char *plural = count == 1 ? "" : "s";

	if (*trigger->on)
		snprintf(due->reason, sizeof(due->reason), "%s message%s matched %s within %s; the last was %s",
			 number.text, plural, trigger->on, period.text, reference_format(record->id).text);
	else
		snprintf(due->reason, sizeof(due->reason), "sent to %s recipient%s within %s", number.text, plural,
			 period.text);
	if (!*trigger->on && queue_id.len)
		snprintf(due->reason + strlen(due->reason), 64, "; the last queue ID was %.*s", SLICE_ARGS(queue_id));
	buf_append(&triggers->due, due, sizeof(*due));
}

static int count_for(struct triggers *triggers, const struct view *view, const struct trigger_config *trigger,
		     const struct item *item, struct error *err)
{
	struct trigger_state *state = make_state(triggers, trigger->name);
	uint32_t events = item->outcome.count, count = 0;
	uint64_t round = 0;
	struct entry key;

	if (!state)
		return error_no_memory(err);
	state->events += item->only.len ? 0 : events;

	enum guard_result guard = guards_check(triggers->judge, view, trigger, &item->record.mail, &key);

	if (guard == GUARD_NEEDS_SPF)
		return ask_spf(triggers, trigger, &item->record, err);

	int standing = guard == GUARD_COUNTS ? trigger_standing(view, trigger, entry_slice(&key), &round, err)
					     : STANDING_SAID_BY_PERSON;

	state->spared += standing == STANDING_SAID_BY_PERSON ? events : 0;
	if (standing != STANDING_OPEN)
		return standing < 0 ? -1 : 0;
	buf_clear(&triggers->name);
	encode_le64(&triggers->name, round);
	encode_slice(&triggers->name, slice_of(trigger->on));
	buf_append_slice(&triggers->name, entry_slice(&key));
	if (add_events(triggers, &state->tally, TRIGGER_EVENTS_MAX, trigger->count.period, events, &count, err) < 0)
		return -1;
	if (count >= trigger->count.count) {
		struct due_listing due = { trigger, &state->allowance };

		slice_copy(entry_slice(&key), due.entry, sizeof(due.entry));
		note_due(triggers, &due, &item->record, count);
	}
	return 0;
}

/* The policy server is asked for each recipient, and may be asked twice. Returns 1, 0 or -1. */
static int is_repeated(struct triggers *triggers, const struct item *item, struct error *err)
{
	const struct audit_record *record = &item->record;
	uint32_t count = 0;

	if (!item->outcome.instance.len)
		return 0;
	buf_clear(&triggers->name);
	encode_slice(&triggers->name, item->outcome.instance);
	encode_slice(&triggers->name, record->mail.client);
	encode_slice(&triggers->name, record->list);
	buf_append_slice(&triggers->name, record->list.len ? slice_of("") : record->mail.recipient);
	return add_events(triggers, &triggers->instances, INSTANCES_MAX, HOUR, 1, &count, err) < 0 ? -1 : count > 1;
}

static int count_item(struct triggers *triggers, const struct view *view, struct decoder in, struct error *err)
{
	const struct config *config = view->config;
	uint64_t time = decode_le64(&in);
	struct item item;

	triggers->now = larger(triggers->now, time);
	item.outcome.count = (uint32_t)decode_varint(&in);
	item.outcome.instance = decode_slice(&in);
	item.only = decode_slice(&in);

	int result = audit_record_decode(in.rest, &item.record, err) < 0 ? -1 : is_repeated(triggers, &item, err);

	if (result)
		return result;
	for (const struct trigger_config *trigger = config->triggers;
	     trigger < config->triggers + config->trigger_count; trigger++)
		if (slice_equal(item.record.list, slice_of(trigger->on)) &&
		    (!item.only.len || slice_equal(item.only, slice_of(trigger->name))) &&
		    count_for(triggers, view, trigger, &item, err) < 0)
			result = -1;
	return result;
}

static void warn(struct triggers *triggers, const struct error *err)
{
	if (triggers->now < triggers->next_warning)
		return;
	log_warning("trigger", "%s", err->text);
	triggers->next_warning = triggers->now + WARNING_INTERVAL;
}

/* The counts outlast a reload. A limit may have changed, so what is left of it is worked out again. */
static void follow_config(struct triggers *triggers, struct config *config)
{
	if (triggers->config == config)
		return;
	config_release(&triggers->config);
	triggers->config = config_hold(config);
	for (struct trigger_state *state = triggers->states; state; state = state->next) {
		state->allowance.left = 0;
		state->allowance.stopped_until = 0;
		if (!config_find_trigger(config, state->name))
			tally_destroy(&state->tally);
	}
}

static void consume(void *context, struct decoder *items, size_t count)
{
	struct triggers *triggers = context;
	struct error err;

	while (count) {
		struct view *view = db_view(triggers->service->db);

		follow_config(triggers, view->config);
		buf_clear(&triggers->due);
		for (size_t i = 0; count && i < BATCH_OUTCOMES; i++, count--) {
			if (count_item(triggers, view, (struct decoder){ decode_slice(items) }, &err) >= 0)
				continue;
			triggers->dropped++;
			error_fill(&err, 0, "an event was not counted: %s", err.text);
			warn(triggers, &err);
		}
		view_release(&view);
		if (trigger_make_listings(triggers->service, (struct due_listing *)(void *)triggers->due.data,
					  triggers->due.len / sizeof(struct due_listing), &err) < 0)
			warn(triggers, &err);
	}
}

int triggers_start(struct service *service, struct triggers **triggers_r, struct error *err)
{
	struct triggers *triggers = *triggers_r = calloc(1, sizeof(*triggers));

	if (!triggers)
		return error_no_memory(err);
	triggers->service = service;
	triggers->env = db_env(service->db);
	if (getentropy(&triggers->seed, sizeof(triggers->seed)) < 0)
		return error_sys(err, errno, "cannot get random bytes");
	if (judge_create(&triggers->judge, err) < 0)
		return -1;
	return queue_start(&(struct queue_options){ "triggers", CAPACITY, GATHER, consume, triggers }, &triggers->queue,
			   err);
}

void triggers_stop(struct triggers **triggers)
{
	struct triggers *old = *triggers;

	if (!old)
		return;
	/* The queue feeds the pool, and the pool the queue. After the drain, only the second is still so. */
	old->stopping = true;
	if (old->queue)
		queue_drain(old->queue, UINT64_MAX);
	pool_stop(&old->provers);
	queue_stop(&old->queue);
	for (struct trigger_state *state = old->states, *next; state; state = next) {
		next = state->next;
		tally_destroy(&state->tally);
		free(state);
	}
	tally_destroy(&old->instances);
	judge_destroy(&old->judge);
	config_release(&old->config);
	buf_free(&old->due);
	buf_free(&old->name);
	free(old);
	*triggers = NULL;
}

void triggers_drain(struct triggers *triggers)
{
	queue_drain(triggers->queue, SECOND);
}

struct trigger_counts triggers_get_counts(struct triggers *triggers, const char *name)
{
	const struct trigger_state *state = find_state(triggers, name);
	uint64_t now = env_monotonic(triggers->env);

	if (!state)
		return (struct trigger_counts){ 0 };

	uint64_t until = state->allowance.stopped_until;

	return (struct trigger_counts){ state->events, state->spared, state->allowance.listed,
					state->allowance.withheld, until > now ? until - now : 0 };
}

uint64_t triggers_dropped(struct triggers *triggers)
{
	return triggers->dropped + queue_get_counters(triggers->queue).refused;
}
