/* Every request that changes state is sent twice. */
#include <stdio.h>

#include "blocklist/service/requests.h"
#include "blocklist/state/shared.h"
#include "store/bulk/build/builder.h"
#include "store/staging.h"
#include "tests/support/scratch_db.h"
#include "tests/support/unit.h"

#define LOAD \
	"'op':'feed','step':'load','list':'spam','base':0,'base_content':'','staging':'%s','keep_runs':0," \
	"'allows':false,'source':'x','version':{'id':0,'backend':'bloom','digest':'md5','rate':0.01,'kinds':1," \
	"'entries':0,'loaded_at':0,'checksum':'','content':''}"
#define SAVED "{\"list\":\"new\",\"entry\":\"d.example\",\"verb\":\"add\",\"action\":\"tag\",\"check\":[\"helo\"]}"

static const char *const requests[] = {
	"'op':'add','list':'local','entry':'ann@a.example','expires':'1d','for':'example.org'",
	"'op':'remove','list':'local','entry':'b.example'",
	"'op':'except','list':'local','entry':'bob@c.example'",
	"'op':'forget','list':'local','entry':'b.example'",
	"'op':'undo'",
	"'op':'import','staging':'%s'",
	"'op':'token-create','name':'desk','hash':'00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff'",
	"'op':'token-revoke','name':'desk'",
	"'op':'forget-scope','for':'example.org'",
	"'op':'pause','list':'local','expires':'1h'",
	"'op':'resume','list':'local','fleet':true",
	"'op':'block','query':'eve@e.example'",
	"'op':'let-through','query':'eve@e.example'",
	"'op':'fleet-forget','host':'gone'",
	(LOAD),
	(LOAD),
	"'op':'feed','step':'rollback','list':'spam','base':0,'base_content':''",
	"'op':'undo'",
	"'op':'drop','list':'spam'",
	"'op':'erase','address':'bob@c.example','listings':true",
};

/* These lead to the same state however often they are sent, and their replies promise nothing else. */
static const char *const repeatable = " note-update store-compact audit-drain reload ";

static void stage(struct scratch_db *scratch, bool is_run, struct staging **staging_r)
{
	AUTO(builder_destroy) struct builder *builder = NULL;
	struct error err;

	assert_ok(staging_create(&scratch->env, scratch->dir, staging_r, &err));
	if (is_run) {
		assert_ok(builder_create(&scratch->env, staging_run_path(*staging_r),
					 &(struct builder_options){ 64 * MIB, 1, 0.01 }, &builder, &err));
		assert_ok(builder_finish(builder, &(struct builder_result){ 0 }, &err));
		return;
	}

	FILE *file = fopen(staging_run_path(*staging_r), "w");

	require(file && fputs(SAVED, file) >= 0 && fclose(file) == 0);
}

static json_t *make_request(const char *text, const char *staging, size_t number)
{
	AUTO(buf_free) struct buf line = { 0 };
	const char *hole = strstr(text, "%s");

	buf_printf(&line, "{%.*s%s%s,'once':'abc-%zu'}", (int)(hole ? (size_t)(hole - text) : strlen(text)), text,
		   hole ? staging : "", hole ? hole + 2 : "", number);
	for (size_t i = 0; i < line.len; i++)
		if (line.data[i] == '\'')
			line.data[i] = '"';
	return json_loads(buf_string(&line), 0, NULL);
}

/* It moves with every cell that is written, and with every change to a feed. */
static uint64_t progress(struct scratch_db *scratch)
{
	AUTO(view_release) struct view *view = db_view(scratch->db);
	uint64_t sum = view_find_or_default(view, "spam").generation;
	struct family_stats stats;

	for (unsigned family = 0; family < FAMILIES; family++) {
		store_get_stats(view->store, family, &stats);
		sum += stats.memstore_bytes + stats.disk_bytes;
	}
	return sum;
}

/* Its server is not there, and its other host is silent. */
static void open_in_fleet(struct scratch_db *scratch, const char *dir)
{
	AUTO(buf_free) struct buf settings = { 0 };
	AUTO(batch_free) struct batch batch = { 0 };
	struct error err;

	buf_printf(&settings, "[fleet]\nurl = unix:%s/redis.sock\n", dir);
	scratch_db_open(scratch, dir, buf_string(&settings));
	assert_ok(shared_make(db_store(scratch->db), &batch, SHARED_HOST, slice_of("0000000100000001"), scratch->now,
			      json_pack("{ss}", "name", "gone"), &err));
	assert_ok(store_write(db_store(scratch->db), &batch, false, &err));
}

static void test_a_request_that_is_sent_twice_is_carried_out_once(void **state)
{
	AUTO(buf_free) struct buf tested = { 0 };
	struct scratch_db scratch;
	struct error err;

	open_in_fleet(&scratch, *state);
	buf_append_string(&tested, repeatable);
	for (size_t i = 0; i < COUNT_OF(requests); i++) {
		AUTO(staging_destroy) struct staging *staging = NULL;

		stage(&scratch, strstr(requests[i], "'load'"), &staging);

		AUTO(json_decrefp) json_t *request = make_request(requests[i], staging_id(staging), i);
		AUTO(json_decrefp) json_t *first = NULL, *second = NULL;
		struct service service = { scratch.db };
		uint64_t before = progress(&scratch);

		assert_ok(request_call_object(&service, "tester", request, &first, &err));

		uint64_t after = progress(&scratch);

		scratch.now += MINUTE;
		assert_ok(request_call_object(&service, "tester", request, &second, &err));
		assert_true(before != after && after == progress(&scratch));
		/* A receipt must not keep an address that was erased. */
		json_object_del(first, "lifted");
		assert_true(json_equal(first, second));
		buf_printf(&tested, "%s ", json_get_string(request, "op"));
	}
	for (const struct request_type *const *type = request_types; *type; type++) {
		char word[64];

		snprintf(word, sizeof(word), " %s ", (*type)->name);
		if ((*type)->cost >= COST_CHANGE)
			assert_mentions(buf_string(&tested), word);
	}
	scratch_db_close(&scratch);
}

int main(void)
{
	const struct CMUnitTest tests[] = { scratch_test(test_a_request_that_is_sent_twice_is_carried_out_once) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
