#include "tests/store/rigs/sim.h"

#include <pthread.h>

#include "base/units.h"
#include "tests/support/unit.h"

#define HANDLES 1024

struct handle {
	bool open, writable, locked;
	int node;
};

struct sim {
	struct env env;
	pthread_mutex_t mutex; /* recursive, since listing a folder allocates, which may ask about the fault */
	struct disk disk;
	struct handle handles[HANDLES];
	uint64_t random, now, skipped;

	struct fault fault;
	uint64_t failed_calls;

	unsigned watched;
	bool watching;
	void (*before)(void *context);
	void *context;
};

static struct sim *hold(struct env *env)
{
	struct sim *sim = (struct sim *)env;

	pthread_mutex_lock(&sim->mutex);
	return sim;
}

static int64_t leave(struct sim *sim, int64_t result)
{
	pthread_mutex_unlock(&sim->mutex);
	return result;
}

int sim_try_call(struct sim *sim, enum call call)
{
	struct fault *fault = &hold(&sim->env)->fault;

	if (!(fault->calls & call))
		return (int)leave(sim, 0);
	if (fault->after) {
		fault->after--;
		return (int)leave(sim, 0);
	}
	if (!fault->lasting)
		fault->calls = 0;
	sim->failed_calls++;
	return (int)leave(sim, -fault->code);
}

/* Starts a call, which leave() ends. `*failure_r` is what sim_try_call() gives. */
static struct sim *enter(struct env *env, enum call call, int *failure_r)
{
	struct sim *sim = (struct sim *)env;

	if ((sim->watched & call) && !sim->watching) {
		sim->watching = true;
		sim->before(sim->context);
		sim->watching = false;
	}
	*failure_r = sim_try_call(hold(env), call);
	return sim;
}

static struct node *node_of(struct sim *sim, int handle, bool to_write)
{
	require(sim->handles[handle].open && (sim->handles[handle].writable || !to_write));
	return &sim->disk.nodes[sim->handles[handle].node];
}

static int open_node(struct sim *sim, const char *path, enum open_mode mode)
{
	int node = disk_find(&sim->disk, path);

	if (mode == OPEN_CREATE || (mode == OPEN_LOCK && node == -ENOENT))
		node = disk_create(&sim->disk, path, false);
	if (node < 0)
		return node;
	if (mode == OPEN_UPDATE && sim->disk.nodes[node].folder)
		return -EISDIR;
	for (int handle = 0; handle < HANDLES; handle++) {
		if (!sim->handles[handle].open) {
			sim->handles[handle] = (struct handle){ true, mode != OPEN_READ, false, node };
			return handle;
		}
	}
	return -EMFILE;
}

static int sim_open(struct env *env, const char *path, enum open_mode mode)
{
	int failure;
	struct sim *sim = enter(env, mode == OPEN_CREATE ? CALL_CREATE : CALL_OPEN, &failure);

	return (int)leave(sim, failure ? failure : open_node(sim, path, mode));
}

static void sim_close(struct env *env, int handle)
{
	struct sim *sim = hold(env);

	require(sim->handles[handle].open);
	sim->handles[handle] = (struct handle){ 0 };
	leave(sim, 0);
}

static int64_t sim_read(struct env *env, int handle, void *data, size_t len, uint64_t offset)
{
	int failure;
	struct sim *sim = enter(env, CALL_READ, &failure);
	const struct node *node = node_of(sim, handle, false);

	if (node->folder)
		return leave(sim, -EISDIR);
	if (failure || offset >= node->cached.len)
		return leave(sim, failure);
	if (len > node->cached.len - offset)
		len = node->cached.len - offset;
	memcpy(data, node->cached.data + offset, len);
	return leave(sim, (int64_t)len);
}

static int64_t sim_write(struct env *env, int handle, const void *data, size_t len, uint64_t offset)
{
	int failure;
	struct sim *sim = enter(env, CALL_WRITE, &failure);

	node_write(node_of(sim, handle, true), data, failure ? random_below(&sim->random, len) : len, offset);
	return leave(sim, failure ? failure : (int64_t)len);
}

static int64_t sim_size(struct env *env, int handle)
{
	int failure;
	struct sim *sim = enter(env, CALL_READ, &failure);

	return leave(sim, failure ? failure : (int64_t)node_of(sim, handle, false)->cached.len);
}

static int sim_truncate(struct env *env, int handle, uint64_t size)
{
	int failure;
	struct sim *sim = enter(env, CALL_WRITE, &failure);

	if (!failure)
		node_resize(node_of(sim, handle, true), size);
	return (int)leave(sim, failure);
}

static int sim_sync(struct env *env, int handle)
{
	int failure;
	struct sim *sim = enter(env, CALL_SYNC, &failure);

	if (failure)
		node_fail_sync(node_of(sim, handle, false), &sim->random);
	else
		node_sync(node_of(sim, handle, false));
	return (int)leave(sim, failure);
}

/* It promises nothing, so the worst that it can do is nothing. */
static void sim_start_sync(struct env *env, int handle)
{
}

static int sim_lock(struct env *env, int handle)
{
	int result;
	struct sim *sim = enter(env, CALL_READ, &result);

	for (int other = 0; !result && other < HANDLES; other++)
		if (other != handle && sim->handles[other].locked &&
		    sim->handles[other].node == sim->handles[handle].node)
			result = -EWOULDBLOCK;
	if (!result)
		sim->handles[handle].locked = true;
	return (int)leave(sim, result);
}

static int sim_rename(struct env *env, const char *from, const char *to)
{
	int failure;
	struct sim *sim = enter(env, CALL_RENAME, &failure);

	return (int)leave(sim, failure ? failure : disk_rename(&sim->disk, from, to));
}

static int sim_remove(struct env *env, const char *path)
{
	int failure;
	struct sim *sim = enter(env, CALL_REMOVE, &failure);

	return (int)leave(sim, failure ? failure : disk_remove(&sim->disk, path));
}

static int sim_make_dir(struct env *env, const char *path)
{
	int failure;
	struct sim *sim = enter(env, CALL_CREATE, &failure);
	int node = failure ? failure : disk_create(&sim->disk, path, true);

	return (int)leave(sim, node < 0 ? node : 0);
}

static int find_folder(struct sim *sim, const char *path)
{
	int node = disk_find(&sim->disk, path);

	return node < 0 || sim->disk.nodes[node].folder ? node : -ENOTDIR;
}

static int sim_sync_dir(struct env *env, const char *path)
{
	int failure;
	struct sim *sim = enter(env, CALL_SYNC_DIR, &failure);
	int folder = failure ? failure : find_folder(sim, path);

	if (folder >= 0)
		disk_sync_folder(&sim->disk, folder);
	return (int)leave(sim, folder < 0 ? folder : 0);
}

static int sim_list_dir(struct env *env, const char *path, struct buf *names)
{
	int failure;
	struct sim *sim = enter(env, CALL_READ, &failure);
	int folder = failure ? failure : find_folder(sim, path);

	for (size_t i = 0; folder >= 0 && i < sim->disk.names.count; i++) {
		const struct place *place = &sim->disk.names.items[i].to;

		if (place->folder == folder)
			buf_append(names, place->name, strlen(place->name) + 1);
	}
	return (int)leave(sim, folder < 0 ? folder : 0);
}

static int64_t sim_free_space(struct env *env, const char *path)
{
	return (int64_t)(64 * GIB);
}

static uint64_t sim_now(struct env *env)
{
	struct sim *sim = hold(env);

	return (uint64_t)leave(sim, (int64_t)sim->now);
}

static uint64_t sim_monotonic(struct env *env)
{
	struct sim *sim = hold(env);

	return (uint64_t)leave(sim, (int64_t)(sim->skipped + env_monotonic(env_system())));
}

struct sim *sim_create(uint64_t seed)
{
	static const struct env_calls calls = {
		sim_open,     sim_close,      sim_read,       sim_write,  sim_size,      sim_truncate,
		sim_sync,     sim_start_sync, sim_lock,       sim_rename, sim_remove,    sim_make_dir,
		sim_sync_dir, sim_list_dir,   sim_free_space, sim_now,    sim_monotonic,
	};
	size_t capacity = 0;
	struct sim *sim = disk_reserve(NULL, &capacity, 1, sizeof(*sim));

	*sim = (struct sim){ { &calls }, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, .random = seed, .now = 20000 * DAY };
	disk_init(&sim->disk);
	return sim;
}

struct sim *sim_clone(struct sim *sim)
{
	struct sim *clone = sim_create(random_next(&hold(&sim->env)->random));

	disk_free(&clone->disk);
	disk_copy(&clone->disk, &sim->disk);
	clone->now = sim->now;
	leave(sim, 0);
	return clone;
}

static void require_no_open_file(const struct sim *sim)
{
	for (int handle = 0; handle < HANDLES; handle++)
		require(!sim->handles[handle].open);
}

void sim_destroy(struct sim **sim)
{
	require_no_open_file(*sim);
	disk_free(&(*sim)->disk);
	pthread_mutex_destroy(&(*sim)->mutex);
	free(*sim);
	*sim = NULL;
}

struct env *sim_env(struct sim *sim)
{
	return &sim->env;
}

void sim_cut_power(struct sim *sim, enum cut cut)
{
	require_no_open_file(sim);
	disk_cut_power(&sim->disk, cut, &sim->random);
}

struct fault sim_set_fault(struct sim *sim, struct fault fault)
{
	struct fault before = hold(&sim->env)->fault;

	sim->fault = fault;
	leave(sim, 0);
	return before;
}

uint64_t sim_failed_calls(struct sim *sim)
{
	return (uint64_t)leave(sim, (int64_t)hold(&sim->env)->failed_calls);
}

void sim_watch(struct sim *sim, unsigned calls, void (*before)(void *context), void *context)
{
	sim->watched = calls;
	sim->before = before;
	sim->context = context;
}

void sim_move_clock(struct sim *sim, int64_t step)
{
	hold(&sim->env)->now += (uint64_t)step;
	if (step > 0)
		sim->skipped += (uint64_t)step;
	leave(sim, 0);
}

void sim_list_files(struct sim *sim, const char *folder, struct buf *paths)
{
	struct buf names = { 0 };
	struct error err;
	char path[PATH_MAX];

	if (env_list_dir(&sim->env, folder, &names, &err) < 0 && err.code == ENOTDIR)
		buf_append(paths, folder, strlen(folder) + 1);
	for (size_t at = 0; at < names.len; at += strlen(names.data + at) + 1) {
		assert_ok(path_format(path, &err, "%s/%s", folder, names.data + at));
		sim_list_files(sim, path, paths);
	}
	buf_free(&names);
}
