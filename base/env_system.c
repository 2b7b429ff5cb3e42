#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "base/env.h"
#include "base/units.h"

_Thread_local bool env_hurried;

static int64_t or_errno(int64_t result)
{
	return result < 0 ? -errno : result;
}

static int system_open(struct env *env, const char *path, enum open_mode mode)
{
	static const int flags[] = {
		[OPEN_READ] = O_RDONLY,
		[OPEN_UPDATE] = O_RDWR,
		[OPEN_CREATE] = O_RDWR | O_CREAT | O_EXCL,
		[OPEN_LOCK] = O_RDWR | O_CREAT,
	};
	int fd = open(path, flags[mode] | O_CLOEXEC, 0640);

	if (fd < 0 && errno == EISDIR && mode == OPEN_LOCK)
		fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return (int)or_errno(fd);
}

static void system_close(struct env *env, int fd)
{
	close(fd);
}

static int64_t system_read(struct env *env, int fd, void *data, size_t len, uint64_t offset)
{
	/* A short read proves nothing here, and a file system that cannot tell is taken to need the disk. */
	if (env_hurried)
		return preadv2(fd, &(struct iovec){ data, len }, 1, (off_t)offset, RWF_NOWAIT) == (ssize_t)len
			       ? (int64_t)len
			       : -EAGAIN;
	return or_errno(TEMP_FAILURE_RETRY(pread(fd, data, len, (off_t)offset)));
}

static int64_t system_write(struct env *env, int fd, const void *data, size_t len, uint64_t offset)
{
	return or_errno(TEMP_FAILURE_RETRY(pwrite(fd, data, len, (off_t)offset)));
}

static int64_t system_size(struct env *env, int fd)
{
	struct stat status;

	return fstat(fd, &status) < 0 ? -errno : status.st_size;
}

static int system_truncate(struct env *env, int fd, uint64_t size)
{
	return (int)or_errno(ftruncate(fd, (off_t)size));
}

static int system_sync(struct env *env, int fd)
{
	return (int)or_errno(fdatasync(fd));
}

static void system_start_sync(struct env *env, int fd)
{
	sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

static int system_lock(struct env *env, int fd)
{
	return (int)or_errno(flock(fd, LOCK_EX | LOCK_NB));
}

static int system_rename(struct env *env, const char *from, const char *to)
{
	return (int)or_errno(rename(from, to));
}

static int system_remove(struct env *env, const char *path)
{
	return (int)or_errno(remove(path));
}

static int system_make_dir(struct env *env, const char *path)
{
	return (int)or_errno(mkdir(path, 0750));
}

static int system_sync_dir(struct env *env, const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return -errno;

	int result = (int)or_errno(fsync(fd));

	close(fd);
	/* A read-only file system has nothing to sync, and some others cannot sync a folder. */
	return result == -EROFS || result == -EINVAL ? 0 : result;
}

static int system_list_dir(struct env *env, const char *path, struct buf *names)
{
	DIR *dir = opendir(path);

	if (!dir)
		return -errno;
	for (;;) {
		errno = 0;
		const struct dirent *found = readdir(dir);
		if (!found)
			break;
		if (strcmp(found->d_name, ".") != 0 && strcmp(found->d_name, "..") != 0)
			buf_append(names, found->d_name, strlen(found->d_name) + 1);
	}

	int result = -errno;

	closedir(dir);
	return result;
}

static int64_t system_free_space(struct env *env, const char *path)
{
	struct statvfs status;

	return statvfs(path, &status) < 0 ? -errno : (int64_t)(status.f_bavail * (uint64_t)status.f_frsize);
}

static uint64_t read_clock(clockid_t id)
{
	struct timespec time;

	clock_gettime(id, &time);
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec / 1000;
}

static uint64_t system_now(struct env *env)
{
	return read_clock(CLOCK_REALTIME);
}

static uint64_t system_monotonic(struct env *env)
{
	return read_clock(CLOCK_MONOTONIC);
}

struct env *env_system(void)
{
	static const struct env_calls calls = {
		.open = system_open,
		.close = system_close,
		.read = system_read,
		.write = system_write,
		.size = system_size,
		.truncate = system_truncate,
		.sync = system_sync,
		.start_sync = system_start_sync,
		.lock = system_lock,
		.rename = system_rename,
		.remove = system_remove,
		.make_dir = system_make_dir,
		.sync_dir = system_sync_dir,
		.list_dir = system_list_dir,
		.free_space = system_free_space,
		.now = system_now,
		.monotonic = system_monotonic,
	};
	static const struct env env = { &calls };

	return (struct env *)&env;
}
