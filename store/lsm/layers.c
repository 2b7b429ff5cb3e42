#include "store/lsm/layers.h"

#include <stdlib.h>

#include "store/lsm/cells/merge.h"

int layers_create(const struct layers *model, struct layers **layers_r, struct error *err)
{
	struct layers *layers = calloc(1, sizeof(*layers));

	if (!layers)
		return error_no_memory(err);
	atomic_init(&layers->holders, 1);
	if (model && manifest_copy(&model->manifest, &layers->manifest, err) < 0) {
		layers_release(&layers);
		return -1;
	}
	for (size_t i = 0; model && i < model->manifest.family_count; i++) {
		layers->families[i].active = memstore_hold(model->families[i].active);
		layers->families[i].frozen = memstore_hold(model->families[i].frozen);
	}
	*layers_r = layers;
	return 0;
}

struct layers *layers_hold(struct layers *layers)
{
	atomic_fetch_add_explicit(&layers->holders, 1, memory_order_relaxed);
	return layers;
}

static void free_layers(struct layers *layers)
{
	for (size_t i = 0; i < layers->manifest.family_count; i++) {
		struct family_layers *family = &layers->families[i];

		memstore_release(&family->active);
		memstore_release(&family->frozen);
		for (size_t j = 0; family->tables && j < layers->manifest.families[i].table_count; j++)
			table_release(&family->tables[j]);
		free(family->tables);
	}
	manifest_free(&layers->manifest);
	free(layers);
}

void layers_release(struct layers **layers)
{
	if (*layers && atomic_fetch_sub(&(*layers)->holders, 1) == 1)
		free_layers(*layers);
	*layers = NULL;
}

struct table *layers_find_table(const struct layers *layers, size_t family, uint64_t number)
{
	const struct manifest_family *listed = &layers->manifest.families[family];

	for (size_t i = 0; i < listed->table_count; i++)
		if (listed->tables[i].number == number)
			return layers->families[family].tables[i];
	return NULL;
}

int layers_merge_memstore(struct cell_cursor *merged, struct memstore *memstore, struct error *err)
{
	struct cell_cursor *source;

	if (!memstore_get_stats(memstore).cells)
		return 0;
	if (memstore_open_cursor(memstore, &source, err) < 0)
		return -1;
	merged_cursor_add(merged, source);
	return 0;
}

int layers_merge_table(struct cell_cursor *merged, struct table *table, bool cached, struct error *err)
{
	struct cell_cursor *source;

	if (table_open_cursor(table, cached, &source, err) < 0)
		return -1;
	merged_cursor_add(merged, source);
	return 0;
}
