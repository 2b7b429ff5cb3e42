/*
 * The seam through which the store reaches files and clocks, so that tests can fail any call or cut the power.
 * Every function is safe from many threads, and every error names the path.
 */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "base/buf.h"

enum open_mode {
	OPEN_READ,
	OPEN_UPDATE, /* read and write; it must exist */
	OPEN_CREATE, /* read and write; it must not exist */
	OPEN_LOCK, /* only for file_lock(): a folder, or a file that is created if need be */
};

struct env;

struct file {
	struct env *env;
	int handle;
	char path[];
};

/* What an implementation supplies: system calls, each returning a negative errno value on failure. */
struct env_calls {
	int (*open)(struct env *env, const char *path, enum open_mode mode); /* returns a handle */
	void (*close)(struct env *env, int handle);
	int64_t (*read)(struct env *env, int handle, void *data, size_t len, uint64_t offset);
	int64_t (*write)(struct env *env, int handle, const void *data, size_t len, uint64_t offset);
	int64_t (*size)(struct env *env, int handle);
	int (*truncate)(struct env *env, int handle, uint64_t size);
	int (*sync)(struct env *env, int handle);
	void (*start_sync)(struct env *env, int handle);
	int (*lock)(struct env *env, int handle);
	int (*rename)(struct env *env, const char *from, const char *to);
	int (*remove)(struct env *env, const char *path); /* a file or an empty folder */
	int (*make_dir)(struct env *env, const char *path);
	int (*sync_dir)(struct env *env, const char *path);
	int (*list_dir)(struct env *env, const char *path, struct buf *names);
	int64_t (*free_space)(struct env *env, const char *path);
	uint64_t (*now)(struct env *env);
	uint64_t (*monotonic)(struct env *env);
};

struct env {
	const struct env_calls *calls;
};

/* The machine's own. Files get mode 0640 and folders 0750, less the umask. */
struct env *env_system(void);
/* While a thread sets this, its reads of the machine's files fail with EAGAIN rather than wait for the disk. */
extern _Thread_local bool env_hurried;

int file_open(struct env *env, const char *path, enum open_mode mode, struct file **file_r, struct error *err);
int file_open_in(struct env *env, const char *folder, const char *name, enum open_mode mode, struct file **file_r,
		 struct error *err);
void file_close(struct file **file);
/* Reads exactly `len` bytes. A file that ends sooner is damage (EBADMSG). */
int file_read(struct file *file, void *data, size_t len, uint64_t offset, struct error *err);
/* Appends all that the file holds. */
int file_read_all(struct file *file, struct buf *content, struct error *err);
int file_write(struct file *file, const void *data, size_t len, uint64_t offset, struct error *err);
/* Copies so many bytes from the start, and syncs the copy. */
int file_copy(struct file *from, struct file *to, uint64_t size, struct error *err);
int file_size(struct file *file, uint64_t *size_r, struct error *err);
int file_truncate(struct file *file, uint64_t size, struct error *err);
int file_sync(struct file *file, struct error *err);
/* Starts writing to the disk, so that a later file_sync() has less to wait for. It promises nothing. */
void file_start_sync(struct file *file);
/* An exclusive flock, held until the file is closed. Fails with EWOULDBLOCK if another holds it. */
int file_lock(struct file *file, struct error *err);

int env_rename(struct env *env, const char *from, const char *to, struct error *err);
/* Removes a file, or a folder with all in it. One that is not there is no error. */
int env_remove(struct env *env, const char *path, struct error *err);
/* Makes the folder and any parents that are missing, durably. One that exists is no error. */
int env_make_dir(struct env *env, const char *path, struct error *err);
int env_sync_dir(struct env *env, const char *path, struct error *err);
/* Appends each name in the folder, with a NUL after it. */
int env_list_dir(struct env *env, const char *path, struct buf *names, struct error *err);
int env_free_space(struct env *env, const char *path, uint64_t *bytes_r, struct error *err);
int env_read_file(struct env *env, const char *path, struct buf *content, struct error *err);

/* Microseconds. The first counts from 1970 and may step either way; the second only measures. */
uint64_t env_now(struct env *env);
uint64_t env_monotonic(struct env *env);

int path_format(char path_r[PATH_MAX], struct error *err, const char *format, ...) PRINTF_LIKE(3, 4);
/* The folder that holds the path; "." if it names none. */
void path_parent(const char *path, char parent_r[PATH_MAX]);
