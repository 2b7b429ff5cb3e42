#include "tools/feed/unpack/layer.h"

static ssize_t read_fresh(struct layer *layer, void *data, size_t len, struct error *err)
{
	if (layer->ended || !len)
		return 0;
	ssize_t got = layer->read(layer, data, len, err);

	layer->ended = got == 0;
	return got;
}

int layer_peek(struct layer *layer, struct error *err)
{
	ssize_t got = read_fresh(layer, layer->head + layer->head_len, sizeof(layer->head) - layer->head_len, err);

	if (got <= 0)
		return (int)got;
	layer->head_len += got;
	return 1;
}

ssize_t layer_read(struct layer *layer, void *data, size_t len, struct error *err)
{
	size_t held = layer->head_len - layer->head_taken;

	if (!held)
		return read_fresh(layer, data, len, err);
	if (len > held)
		len = held;
	memcpy(data, layer->head + layer->head_taken, len);
	layer->head_taken += len;
	return len;
}
