#include "tools/loader/compare/questions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "store/common/unique.h"

/* Cuts the bytes, in which each text ends with a NUL, into `count` texts, starting again as often as need be. */
static int cut_texts(struct questions *questions, size_t count, struct error *err)
{
	const struct buf *bytes = &questions->bytes;

	if (buf_check(bytes, err) < 0)
		return -1;
	questions->texts = calloc(count, sizeof(*questions->texts));
	if (!questions->texts)
		return error_no_memory(err);
	for (size_t i = 0, at = 0; i < count; i++) {
		questions->texts[i] = slice_of(bytes->data + at);
		at = (at + questions->texts[i].len + 1) % bytes->len;
	}
	questions->count = count;
	return 0;
}

int questions_absent(struct questions *questions, size_t count, struct error *err)
{
	uint64_t domain;

	if (unique_number(&domain, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		buf_printf(&questions->bytes, "u%zu@%" PRIx64 ".invalid", i, domain);
		buf_append_char(&questions->bytes, '\0');
	}
	return cut_texts(questions, count, err);
}

struct sampler {
	struct buf *bytes;
	uint64_t seen, stride;
};

static int sample(void *context, const struct bulk_item *item, struct error *err)
{
	struct sampler *sampler = context;

	if (sampler->seen++ % sampler->stride == 0) {
		buf_append_slice(sampler->bytes, item->text);
		buf_append_char(sampler->bytes, '\0');
	}
	return 0;
}

/* In the order of their keys, neighbours would share a block. */
static void shuffle(struct questions *questions)
{
	for (size_t left = questions->count; left > 1; left--) {
		size_t pick = checksum(&left, sizeof(left), 0) % left;
		struct slice last = questions->texts[left - 1];

		questions->texts[left - 1] = questions->texts[pick];
		questions->texts[pick] = last;
	}
}

int questions_present(struct questions *questions, struct bulk *bulk, size_t count, struct error *err)
{
	struct run_stats stats;

	bulk_get_stats(bulk, &stats);

	struct sampler sampler = { &questions->bytes, 0, stats.keys / count + 1 };

	if (bulk_visit(bulk, NULL, sample, &sampler, err) < 0 || cut_texts(questions, count, err) < 0)
		return -1;
	shuffle(questions);
	return 0;
}

void questions_free(struct questions *questions)
{
	buf_free(&questions->bytes);
	free(questions->texts);
}
