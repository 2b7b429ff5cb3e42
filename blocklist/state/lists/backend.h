/*
 * The ways to answer for one version of a feed: its filters confirmed by its tables, a set of digests, or a set of
 * texts. All give the same states, and all ask the tables until they are warm. Safe from many threads.
 */
#pragma once

#include "blocklist/mail/digest.h"
#include "store/bulk/build/builder.h"

enum backend_kind { BACKEND_BLOOM, BACKEND_MD5, BACKEND_EXACT, BACKEND_RIBBON, BACKEND_KINDS };

struct backend;
struct feed_version;

const char *backend_name(enum backend_kind kind);
int backend_from_name(struct slice name, enum backend_kind *kind_r, struct error *err);

/* Sets what its runs must be built with. */
void backend_choose_build(enum backend_kind kind, struct builder_options *options);
enum filter_kind backend_filter(enum backend_kind kind);
bool backend_keeps_text(enum backend_kind kind);

/* Holds the bulk, and reads nothing. */
int backend_create(const struct feed_version *version, struct bulk *bulk, struct backend **backend_r,
		   struct error *err);
/*
 * Before a new backend is used, gives it the sets that an earlier one, which may be NULL, has for the same runs. So an
 * append leaves only the run that it wrote to be warmed. Runs share their filters without this.
 */
void backend_inherit(struct backend *backend, const struct backend *earlier);
struct backend *backend_hold(struct backend *backend);
void backend_release(struct backend **held);

/* The state of each entry. If any fails, so does the call. */
int backend_get(struct backend *backend, const struct slice *entries, size_t count, enum key_state *states_r,
		struct error *err);
/* The same for the digest of one. */
int backend_get_key(struct backend *backend, struct key128 key, enum key_state *state_r, struct error *err);

/* As bulk_warm(), from one thread at a time for all backends that share sets. */
int backend_warm(struct backend *backend, const atomic_bool *stop, struct error *err);
bool backend_is_warm(const struct backend *backend);
/* What it takes once warm. */
uint64_t backend_memory(const struct backend *backend);
/* Whether warming would cost less than that many lookups in the tables. */
bool backend_warming_repays(const struct backend *backend, uint64_t lookups);
