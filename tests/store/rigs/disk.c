#include "tests/store/rigs/disk.h"

#include "tests/support/unit.h"

static const struct place nowhere = { DISK_NO_NODE };

static bool same_place(const struct place *a, const struct place *b)
{
	return a->folder != DISK_NO_NODE && a->folder == b->folder && strcmp(a->name, b->name) == 0;
}

static void moves_append(struct moves *moves, const struct move *move)
{
	moves->items = disk_reserve(moves->items, &moves->capacity, moves->count + 1, sizeof(*move));
	moves->items[moves->count++] = *move;
}

static int node_at(const struct moves *names, const struct place *place)
{
	for (size_t i = 0; i < names->count; i++)
		if (same_place(&names->items[i].to, place))
			return names->items[i].node;
	return -ENOENT;
}

static void apply(struct moves *names, const struct move *move)
{
	for (size_t i = names->count; i-- > 0;)
		if (same_place(&names->items[i].to, &move->from) || same_place(&names->items[i].to, &move->to))
			names->items[i] = names->items[--names->count];
	if (move->to.folder != DISK_NO_NODE)
		moves_append(names, move);
}

static void make_move(struct disk *disk, struct move move)
{
	apply(&disk->names, &move);
	moves_append(&disk->unsynced, &move);
}

static bool share_a_place(const struct move *a, const struct move *b)
{
	return same_place(&a->from, &b->from) || same_place(&a->from, &b->to) || same_place(&a->to, &b->from) ||
	       same_place(&a->to, &b->to);
}

/* A move is atomic, and cannot overtake an earlier one that touches the same name. */
static void make_durable(struct disk *disk, size_t index)
{
	struct move *moves = disk->unsynced.items;

	if (moves[index].node == DISK_NO_NODE)
		return;
	for (size_t i = 0; i < index; i++)
		if (share_a_place(&moves[i], &moves[index]))
			make_durable(disk, i);
	apply(&disk->durable_names, &moves[index]);
	moves[index].node = DISK_NO_NODE;
}

void disk_sync_folder(struct disk *disk, int folder)
{
	struct move *moves = disk->unsynced.items;
	size_t kept = 0;

	for (size_t i = 0; i < disk->unsynced.count; i++)
		if (moves[i].from.folder == folder || moves[i].to.folder == folder)
			make_durable(disk, i);
	for (size_t i = 0; i < disk->unsynced.count; i++)
		if (moves[i].node != DISK_NO_NODE)
			moves[kept++] = moves[i];
	disk->unsynced.count = kept;
}

void disk_cut_power(struct disk *disk, enum cut cut, uint64_t *random)
{
	for (size_t i = 0; i < disk->unsynced.count; i++)
		if (cut == CUT_KEEP_NAMES || (cut != CUT_DROP && random_below(random, 2)))
			make_durable(disk, i);
	disk->unsynced.count = disk->names.count = 0;
	for (size_t i = 0; i < disk->durable_names.count; i++)
		moves_append(&disk->names, &disk->durable_names.items[i]);
	for (size_t i = 0; i < disk->node_count; i++)
		if (disk->nodes[i].cached.data)
			node_cut_power(&disk->nodes[i], cut, random);
}

/* Gives the node at the path. If only the last name is missing, `place_r` is where it would stand. */
static int resolve(const struct disk *disk, const char *path, struct place *place_r)
{
	struct slice rest = slice_of(path), name;
	int node = 0;

	*place_r = nowhere;
	while (slice_next_word(&rest, "/", &name)) {
		if (node < 0 || !disk->nodes[node].folder) {
			*place_r = nowhere;
			return node < 0 ? node : -ENOTDIR;
		}
		if (slice_is_word(name, "."))
			continue;
		place_r->folder = node;
		require(slice_copy(name, place_r->name, sizeof(place_r->name)));
		node = node_at(&disk->names, place_r);
	}
	return node;
}

int disk_find(const struct disk *disk, const char *path)
{
	struct place place;

	return resolve(disk, path, &place);
}

static int add_node(struct disk *disk, bool folder)
{
	disk->nodes = disk_reserve(disk->nodes, &disk->node_capacity, disk->node_count + 1, sizeof(*disk->nodes));
	disk->nodes[disk->node_count] = (struct node){ .folder = folder };
	return (int)disk->node_count++;
}

int disk_create(struct disk *disk, const char *path, bool folder)
{
	struct move move = { .from = nowhere };
	int found = resolve(disk, path, &move.to);

	if (found >= 0)
		return -EEXIST;
	if (move.to.folder == DISK_NO_NODE)
		return found;
	move.node = add_node(disk, folder);
	make_move(disk, move);
	return move.node;
}

static bool has_children(const struct disk *disk, int node)
{
	for (size_t i = 0; i < disk->names.count; i++)
		if (disk->names.items[i].to.folder == node)
			return true;
	return false;
}

int disk_rename(struct disk *disk, const char *from, const char *to)
{
	struct move move;
	int replaced = resolve(disk, to, &move.to);

	move.node = resolve(disk, from, &move.from);
	if (move.node < 0)
		return move.node;
	if (move.to.folder == DISK_NO_NODE)
		return replaced < 0 ? replaced : -EBUSY;
	if (replaced >= 0 && disk->nodes[replaced].folder != disk->nodes[move.node].folder)
		return disk->nodes[replaced].folder ? -EISDIR : -ENOTDIR;
	if (replaced >= 0 && has_children(disk, replaced))
		return -ENOTEMPTY;
	make_move(disk, move);
	return 0;
}

int disk_remove(struct disk *disk, const char *path)
{
	struct move move = { .to = nowhere };

	move.node = resolve(disk, path, &move.from);
	if (move.node < 0)
		return move.node;
	if (has_children(disk, move.node))
		return -ENOTEMPTY;
	make_move(disk, move);
	return 0;
}

void disk_init(struct disk *disk)
{
	*disk = (struct disk){ 0 };
	add_node(disk, true);
}

/* Only the files that a name may yet lead to are worth copying. */
static void copy_moves(struct disk *copy, struct moves *to, const struct disk *disk, const struct moves *from)
{
	for (size_t i = 0; i < from->count; i++) {
		int node = from->items[i].node;

		moves_append(to, &from->items[i]);
		if (!copy->nodes[node].cached.data && disk->nodes[node].cached.data)
			node_copy(&copy->nodes[node], &disk->nodes[node]);
	}
}

void disk_copy(struct disk *copy_r, const struct disk *disk)
{
	disk_init(copy_r);
	for (size_t i = 1; i < disk->node_count; i++)
		add_node(copy_r, disk->nodes[i].folder);
	copy_moves(copy_r, &copy_r->names, disk, &disk->names);
	copy_moves(copy_r, &copy_r->durable_names, disk, &disk->durable_names);
	copy_moves(copy_r, &copy_r->unsynced, disk, &disk->unsynced);
}

void disk_free(struct disk *disk)
{
	for (size_t i = 0; i < disk->node_count; i++)
		node_free(&disk->nodes[i]);
	free(disk->nodes);
	free(disk->names.items);
	free(disk->durable_names.items);
	free(disk->unsynced.items);
}
