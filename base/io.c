#include "base/io.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/env.h"

const char *io_scratch_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/var/tmp";
}

int io_open_input(const char *path, struct error *err)
{
	int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? error_sys(err, errno, "cannot open %s", path) : fd;
}

ssize_t io_read(int fd, void *data, size_t len, struct error *err)
{
	ssize_t got;

	while ((got = read(fd, data, len)) < 0) {
		if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1);
		else if (errno != EINTR)
			return error_sys(err, errno, "cannot read");
	}
	return got;
}

int io_write(int fd, struct slice bytes, struct error *err)
{
	while (bytes.len) {
		ssize_t written = write(fd, bytes.data, bytes.len);

		if (written >= 0)
			bytes = slice_skip(bytes, (size_t)written);
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return error_sys(err, errno, "cannot write%s",
					 fd == STDOUT_FILENO ? " to standard output" : "");
	}
	return 0;
}

static int write_parts(int fd, const struct slice *parts, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (io_write(fd, parts[i], err) < 0)
			return -1;
	return 0;
}

static int write_in_place(const char *path, const struct slice *parts, size_t count, struct error *err)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return error_sys(err, errno, "cannot write");

	int result = write_parts(fd, parts, count, err);

	close(fd);
	return result;
}

/* `old` is the file that is replaced, if there is one. */
static int write_and_rename(const char *path, const struct stat *old, const struct slice *parts, size_t count,
			    struct error *err)
{
	struct env *env = env_system();
	char folder[PATH_MAX], temporary[PATH_MAX];

	path_parent(path, folder);
	if (path_format(temporary, err, "%s/.bloomgate-%d-%" PRIu64, folder, (int)getpid(), env_now(env)) < 0)
		return -1;

	int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);

	if (fd < 0)
		return error_sys(err, errno, "cannot create a file in %s", folder);

	int result = write_parts(fd, parts, count, err);

	if (result == 0 && ((old && fchmod(fd, old->st_mode & 0777) < 0) || fsync(fd) < 0))
		result = error_sys(err, errno, "cannot write");
	close(fd);
	if (result < 0 || env_rename(env, temporary, path, err) < 0) {
		unlink(temporary);
		return -1;
	}
	return env_sync_dir(env, folder, err);
}

int io_replace_file(const char *path, const struct slice *parts, size_t count, struct error *err)
{
	char target[PATH_MAX];
	struct stat old;
	int result;

	if (strcmp(path, "-") == 0)
		return write_parts(STDOUT_FILENO, parts, count, err);
	if (stat(path, &old) < 0)
		result = write_and_rename(path, NULL, parts, count, err);
	else if (S_ISREG(old.st_mode))
		result = write_and_rename(realpath(path, target) ? target : path, &old, parts, count, err);
	else
		result = write_in_place(path, parts, count, err);
	return result < 0 ? error_wrap(err, "%s", path) : 0;
}

int io_check_output(const char *path, struct error *err)
{
	char folder[PATH_MAX];
	struct stat old;

	if (strcmp(path, "-") == 0)
		return 0;
	if (stat(path, &old) == 0)
		return S_ISDIR(old.st_mode) ? error_code(err, EISDIR, "%s is a folder; name a file", path) : 0;
	path_parent(path, folder);
	if (access(folder, W_OK | X_OK) < 0)
		return error_sys(err, errno, "%s: cannot create a file in %s", path, folder);
	return 0;
}
