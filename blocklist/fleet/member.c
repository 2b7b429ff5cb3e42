#include "blocklist/fleet/member.h"

#include "base/log.h"
#include "blocklist/state/retention.h"

int member_share_erasures(struct member *member, struct error *err)
{
	AUTO(erasures_free) struct erasures own = { 0 };
	AUTO(json_decrefp) json_t *all = NULL;
	struct purge_record purge;
	const char *digest;
	const json_t *time;
	void *next;

	if (purge_record_read(member->db, &purge, err) < 0 || erasures_read(member->db, &own, err) < 0 ||
	    redis_share_erasures(&member->link, own.times, purge.horizon, &all, err) < 0)
		return -1;
	json_object_foreach_safe(all, next, digest, time)
	{
		if (strlen(digest) != ERASURE_DIGEST_LEN ||
		    json_integer_value(time) <= (json_int_t)json_get_count(own.times, digest))
			json_object_del(all, digest);
	}
	/* Damage here must not keep the host from following. The erasure is tried again at the next catch-up. */
	if (json_object_size(all) &&
	    member->receiver.erasures(member->db, &(struct erasures){ all, own.config }, err) < 0 &&
	    err->code != ECANCELED)
		log_error("fleet", "cannot erase an address as another host did: %s", err->text);
	return 0;
}
