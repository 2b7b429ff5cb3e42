#include "tools/cli/store/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
/* A store holds runs, which hold files. */
#define DEPTH_MAX 2

bool folder_owner_awaits(const struct cli *cli, struct owner *owner_r)
{
	struct stat dir;

	if (geteuid() != 0 || stat(cli->admin.dir, &dir) < 0 || dir.st_uid == 0)
		return false;
	*owner_r = (struct owner){ dir.st_uid, dir.st_gid };
	return true;
}

/* Returns a descriptor, or -1 with errno set. Only root can change a link of root's in a folder of root's. */
static int open_step(int parent, const char *name, bool create)
{
	struct stat link, folder;

	if (create && mkdirat(parent, name, 0750) == 0 && fsync(parent) < 0)
		return -1;
	if (fstatat(parent, name, &link, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISLNK(link.st_mode))
		return openat(parent, name, FOLDER_FLAGS | O_NOFOLLOW);
	if (link.st_uid == 0 && fstat(parent, &folder) == 0 && folder.st_uid == 0)
		return openat(parent, name, FOLDER_FLAGS);
	errno = ELOOP;
	return -1;
}

static int open_folder(const char *path, bool create, struct error *err)
{
	struct slice rest = slice_of(path), word;
	char name[NAME_MAX + 1];
	int fd = open(path[0] == '/' ? "/" : ".", FOLDER_FLAGS), code = errno;

	while (fd >= 0 && slice_next_word(&rest, "/", &word)) {
		int parent = fd;

		errno = ENAMETOOLONG;
		fd = slice_copy(word, name, sizeof(name)) ? open_step(parent, name, create) : -1;
		code = errno;
		close(parent);
	}
	if (fd < 0 && code == ELOOP)
		return error_code(err, code,
				  "%s leads through a link that another user could change; name the folder itself",
				  path);
	return fd < 0 ? error_sys(err, code, "cannot %s %s", create ? "create" : "open", path) : fd;
}

static int is_own_name(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int list_names(int fd, const char *path, struct buf *names, struct error *err)
{
	struct dirent **entries;
	int count = scandirat(fd, ".", &entries, is_own_name, NULL);

	if (count < 0)
		return error_sys(err, errno, "cannot list %s", path);
	for (int i = 0; i < count; i++) {
		buf_append(names, entries[i]->d_name, strlen(entries[i]->d_name) + 1);
		free(entries[i]);
	}
	free(entries);
	return buf_check(names, err);
}

int folder_give(const char *path, struct owner owner, struct error *err)
{
	struct buf names = { 0 };
	int fd = open_folder(path, true, err);
	int result = fd < 0 ? -1 : list_names(fd, path, &names, err);

	if (result == 0 && names.len)
		result = error_code(err, EEXIST, "%s is not empty; name a new or empty folder", path);
	if (result == 0 && fchown(fd, owner.uid, owner.gid) < 0)
		result = error_sys(err, errno, "cannot give %s to the state directory's owner", path);
	buf_free(&names);
	if (result < 0 && fd >= 0)
		close(fd);
	return result < 0 ? -1 : fd;
}

struct held_file {
	char *path;
	int fd;
	struct buf names; /* of a folder */
};

struct held_folder {
	struct env env;
	struct env_calls calls;
	struct held_file *files; /* the folder itself is the first */
	size_t count, capacity;
};

static int hold(struct held_folder *folder, int fd, const char *path, unsigned depth, struct error *err);

static int hold_inner(struct held_folder *folder, size_t index, unsigned depth, struct error *err)
{
	const struct held_file outer = folder->files[index];
	char path[PATH_MAX];

	for (size_t at = 0; at < outer.names.len; at += strlen(outer.names.data + at) + 1) {
		const char *name = outer.names.data + at;
		struct stat status;

		if (path_format(path, err, "%s/%s", outer.path, name) < 0)
			return -1;
		if (fstatat(outer.fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
			return error_sys(err, errno, "cannot open %s", path);
		if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
			continue;

		int fd = openat(outer.fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

		if (fd < 0)
			return error_sys(err, errno, "cannot open %s", path);
		if (hold(folder, fd, path, S_ISDIR(status.st_mode) ? depth - 1 : 0, err) < 0)
			return -1;
	}
	return 0;
}

/* Takes over the descriptor, and opens what lies up to `depth` levels below it. */
static int hold(struct held_folder *folder, int fd, const char *path, unsigned depth, struct error *err)
{
	if (array_reserve(&folder->files, &folder->capacity, folder->count + 1, sizeof(*folder->files), err) < 0) {
		close(fd);
		return -1;
	}

	struct held_file *file = &folder->files[folder->count++];

	*file = (struct held_file){ strdup(path), fd };
	if (!file->path)
		return error_no_memory(err);
	if (!depth)
		return 0;
	return list_names(fd, path, &file->names, err) < 0 ? -1 : hold_inner(folder, folder->count - 1, depth, err);
}

/* Gives the file's index, -ENOENT for any other path below the folder, and -EXDEV for one outside it. */
static int64_t find(const struct held_folder *folder, const char *path)
{
	size_t len = strlen(folder->files[0].path);

	for (size_t i = 0; i < folder->count; i++)
		if (strcmp(folder->files[i].path, path) == 0)
			return (int64_t)i;
	return strncmp(path, folder->files[0].path, len) == 0 && path[len] == '/' ? -ENOENT : -EXDEV;
}

static int held_open(struct env *env, const char *path, enum open_mode mode)
{
	const struct held_folder *folder = (const struct held_folder *)env;
	int64_t index = find(folder, path);

	if (index == -EXDEV)
		return env_system()->calls->open(env, path, mode);
	if (index < 0 || mode != OPEN_READ)
		return mode == OPEN_READ ? (int)index : -EROFS;

	int fd = fcntl(folder->files[index].fd, F_DUPFD_CLOEXEC, 0);

	return fd < 0 ? -errno : fd;
}

static int held_list_dir(struct env *env, const char *path, struct buf *names)
{
	const struct held_folder *folder = (const struct held_folder *)env;
	int64_t index = find(folder, path);

	if (index < 0)
		return index == -EXDEV ? env_system()->calls->list_dir(env, path, names) : (int)index;
	buf_append_slice(names, buf_slice(&folder->files[index].names));
	return 0;
}

int held_folder_open(const char *path, struct held_folder **folder_r, struct error *err)
{
	struct held_folder *folder = calloc(1, sizeof(*folder));

	if (!folder)
		return error_no_memory(err);
	folder->env.calls = &folder->calls;
	folder->calls = *env_system()->calls;
	folder->calls.open = held_open;
	folder->calls.list_dir = held_list_dir;

	int fd = open_folder(path, false, err);

	if (fd < 0 || hold(folder, fd, path, DEPTH_MAX, err) < 0) {
		held_folder_close(&folder);
		return -1;
	}
	*folder_r = folder;
	return 0;
}

void held_folder_close(struct held_folder **folder)
{
	if (!*folder)
		return;
	for (size_t i = 0; i < (*folder)->count; i++) {
		close((*folder)->files[i].fd);
		free((*folder)->files[i].path);
		buf_free(&(*folder)->files[i].names);
	}
	free((*folder)->files);
	free(*folder);
	*folder = NULL;
}

struct env *held_folder_env(struct held_folder *folder)
{
	return &folder->env;
}
