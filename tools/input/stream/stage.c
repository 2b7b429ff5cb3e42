#include "tools/input/stream/stage.h"

static ssize_t read_fresh(struct stage *stage, void *data, size_t len, struct error *err)
{
	if (stage->ended || !len)
		return 0;
	ssize_t got = stage->read(stage, data, len, err);

	stage->ended = got == 0;
	return got;
}

int stage_peek(struct stage *stage, struct error *err)
{
	ssize_t got = read_fresh(stage, stage->head + stage->head_len, sizeof(stage->head) - stage->head_len, err);

	if (got <= 0)
		return (int)got;
	stage->head_len += got;
	return 1;
}

ssize_t stage_read(struct stage *stage, void *data, size_t len, struct error *err)
{
	size_t held = stage->head_len - stage->head_taken;

	if (!held)
		return read_fresh(stage, data, len, err);
	if (len > held)
		len = held;
	memcpy(data, stage->head + stage->head_taken, len);
	stage->head_taken += len;
	return len;
}
