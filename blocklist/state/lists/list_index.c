#include "blocklist/state/lists/list_index.h"

#include <stdlib.h>

/* With fewer lists, asking each is as fast. */
#define LISTS_MIN 16
/* A list with more keys would make its column say yes too often. */
#define KEYS_MAX 4096
#define ROW_BITS 15
#define PROBES 3
/* A cache line of a row. */
#define STRIP_WORDS 8

struct matrix {
	atomic_uint holders;
	size_t words; /* in a row */
	size_t used; /* of the columns; only the builder of the newest view touches it */
	_Atomic uint64_t *bits;
	_Atomic uint64_t *filled; /* for each column, one more than the generation of the feed that it has in full */
};

struct list_index {
	struct matrix *matrix; /* NULL with few lists */
	atomic_bool wanted;
	_Atomic(struct list_roster *) roster;
};

struct filling {
	struct matrix *matrix;
	size_t column, keys;
};

static _Atomic uint64_t *row_of(const struct matrix *matrix, struct key128 key, unsigned probe)
{
	return matrix->bits + (key.low >> probe * ROW_BITS & ((1U << ROW_BITS) - 1)) * matrix->words;
}

static void add_key(struct matrix *matrix, size_t column, struct key128 key)
{
	for (unsigned probe = 0; probe < PROBES; probe++)
		row_of(matrix, key, probe)[column / 64] |= UINT64_C(1) << column % 64;
}

static int add_entry(struct matrix *matrix, size_t column, struct slice entry, struct error *err)
{
	struct key128 key;

	if (digest_many(DIGEST_MD5, &entry, 1, &key, err) < 0)
		return -1;
	add_key(matrix, column, key);
	return 0;
}

static void release_matrix(struct matrix *matrix)
{
	if (!matrix || atomic_fetch_sub(&matrix->holders, 1) > 1)
		return;
	free(matrix->bits);
	free(matrix->filled);
	free(matrix);
}

/* The rows take no memory until bits are set in them. */
static struct matrix *create_matrix(size_t lists)
{
	struct matrix *matrix = calloc(1, sizeof(*matrix));

	if (!matrix)
		return NULL;
	matrix->holders = 1;
	matrix->words = ((lists + lists / 4) / 64 / STRIP_WORDS + 1) * STRIP_WORDS;
	matrix->bits = calloc(matrix->words << ROW_BITS, sizeof(*matrix->bits));
	matrix->filled = calloc(matrix->words * 64, sizeof(*matrix->filled));
	if (matrix->bits && matrix->filled)
		return matrix;
	release_matrix(matrix);
	return NULL;
}

/* False if the columns have run out. */
static bool give_columns(struct view *view, const struct view *before, struct matrix *matrix)
{
	for (struct list *list = view->lists; list < view->lists + view->list_count; list++) {
		const struct list *old = before ? view_find(before, list->settings.name) : NULL;

		if (!old && matrix->used == matrix->words * 64)
			return false;
		list->column = old ? old->column : matrix->used++;
	}
	return true;
}

int list_index_create(struct view *view, const struct view *before, struct error *err)
{
	struct matrix *matrix = before ? before->index->matrix : NULL;

	if (!(view->index = calloc(1, sizeof(*view->index))))
		return error_no_memory(err);
	view->index->wanted = before && before->index->wanted;
	if (view->list_count < LISTS_MIN)
		return 0;
	if (matrix && give_columns(view, before, matrix))
		atomic_fetch_add(&matrix->holders, 1);
	else if ((matrix = create_matrix(view->list_count)))
		give_columns(view, NULL, matrix);
	view->index->matrix = matrix;
	if (view->index->wanted)
		list_index_fill(view, NULL);
	return 0;
}

void list_index_destroy(struct list_index **index)
{
	if (!*index)
		return;
	release_matrix((*index)->matrix);
	free((*index)->roster);
	free(*index);
	*index = NULL;
}

int list_index_add(const struct view *view, const char *name, struct slice entry, struct error *err)
{
	const struct list *list = view->index->matrix ? view_find(view, name) : NULL;

	return list ? add_entry(view->index->matrix, list->column, entry, err) : 0;
}

static int add_item(void *context, const struct bulk_item *item, struct error *err)
{
	const struct filling *filling = context;

	add_key(filling->matrix, filling->column, item->key);
	return 0;
}

static int add_listing(void *context, const struct listing *listing, struct error *err)
{
	struct filling *filling = context;

	return add_entry(filling->matrix, filling->column, listing->entry, err) < 0 ? -1 : ++filling->keys <= KEYS_MAX;
}

/* Whether the list's column can speak for it. One that proves too large is remembered, and not read again. */
static bool fill_column(const struct view *view, const struct list *list)
{
	struct filling filling = { view->index->matrix, list->column, list->note.current.entries };
	_Atomic uint64_t *filled = &filling.matrix->filled[list->column];
	struct error ignored;

	if ((list_kinds(list) & (ENTRY_PATTERNS | ENTRY_ANY)) || filling.keys > KEYS_MAX || *filled == UINT64_MAX ||
	    (list->bulk && list->note.current.digest != DIGEST_MD5))
		return false;
	if (*filled == list->generation + 1)
		return true;
	if ((list->bulk && bulk_visit(list->bulk, NULL, add_item, &filling, &ignored) < 0) ||
	    listings_each(view->store, list->settings.name, add_listing, &filling, &ignored) < 0)
		return false;
	*filled = filling.keys > KEYS_MAX ? UINT64_MAX : list->generation + 1;
	return filling.keys <= KEYS_MAX;
}

void list_index_fill(const struct view *view, const atomic_bool *stop)
{
	struct list_index *index = view->index;
	struct list_roster *roster, *none = NULL;

	index->wanted = true;
	if (!index->matrix || index->roster)
		return;

	size_t columns = index->matrix->words * 64;

	if (!(roster = calloc(1, sizeof(*roster) + (columns + view->list_count) * sizeof(const struct list *))))
		return;
	roster->columns = (const struct list **)(roster + 1);
	roster->others = roster->columns + columns;
	for (const struct list *list = view->lists; list < view->lists + view->list_count && !(stop && *stop); list++) {
		if (fill_column(view, list))
			roster->columns[list->column] = list;
		else
			roster->others[roster->other_count++] = list;
	}
	if ((stop && *stop) || !atomic_compare_exchange_strong(&index->roster, &none, roster))
		free(roster);
}

const struct list_roster *list_index_roster(const struct view *view)
{
	return view->index ? atomic_load_explicit(&view->index->roster, memory_order_acquire) : NULL;
}

void list_index_find(const struct view *view, const struct key128 *keys, size_t count,
		     void (*visit)(void *context, const struct list *list), void *context)
{
	const struct list_roster *roster = list_index_roster(view);
	const struct matrix *matrix = view->index->matrix;

	for (size_t strip = 0; strip < matrix->words; strip += STRIP_WORDS) {
		uint64_t found[STRIP_WORDS] = { 0 };

		for (const struct key128 *key = keys; key < keys + count; key++) {
			for (size_t word = 0; word < STRIP_WORDS; word++) {
				uint64_t all = UINT64_MAX;

				for (unsigned probe = 0; probe < PROBES; probe++)
					all &= atomic_load_explicit(row_of(matrix, *key, probe) + strip + word,
								    memory_order_relaxed);
				found[word] |= all;
			}
		}
		for (size_t word = 0; word < STRIP_WORDS; word++) {
			for (uint64_t bits = found[word]; bits; bits &= bits - 1) {
				const struct list *list =
					roster->columns[(strip + word) * 64 + (size_t)__builtin_ctzll(bits)];

				if (list)
					visit(context, list);
			}
		}
	}
}
