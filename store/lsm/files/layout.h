/* What the store's files are called, and how each begins. See docs/formats/state-directory.md. */
#pragma once

#include "base/coding.h"
#include "base/env.h"
#include "base/units.h"
#include "store/common/damage.h"

#define MANIFEST_NAME "manifest"
#define NEW_MANIFEST_NAME "manifest.new"
#define MANIFEST_COPY_NAME "manifest.copy"
#define NEW_MANIFEST_COPY_NAME "manifest.copy.new"
#define RESERVE_NAME "reserve"
/* Stands in a directory until a backup or restore into it is whole. */
#define INCOMPLETE_NAME "incomplete"

/* The files that have numbers. No number is used twice. */
enum numbered_kind { NUMBERED_WAL, NUMBERED_TABLE, NUMBERED_RUN };

int layout_path(const char *dir, enum numbered_kind kind, uint64_t number, char path_r[PATH_MAX], struct error *err);
/* The same without a directory. */
struct formatted layout_name(enum numbered_kind kind, uint64_t number);
/* The number in a name that layout_path() could have made, else 0. */
uint64_t layout_number_of(const char *name);

struct layout_survey {
	bool manifest, incomplete;
	uint64_t highest_number; /* 0 if there is no numbered file */
	size_t names; /* of any kind */
};

/* A missing directory is an empty one. */
int layout_survey(struct env *env, const char *dir, struct layout_survey *survey_r, struct error *err);
/* The writer's lock, which is on the directory itself. Creates that if need be. */
int layout_lock(struct env *env, const char *dir, struct file **lock_r, struct error *err);
/* Syncs every folder above the directory: whoever made one of them may have failed, or died, before syncing it. */
int layout_make_durable(struct env *env, const char *dir, struct error *err);
/* Removes the file of that name, if it is there. */
int layout_remove(struct env *env, const char *dir, const char *name, struct error *err);
/* Replaces the file of that name, not atomically, and syncs it, though not the directory. */
int layout_write(struct env *env, const char *dir, const char *name, struct slice content, struct error *err);
int layout_rename(struct env *env, const char *dir, const char *from, const char *to, struct error *err);

/* Eight bytes of magic and the format's version. */
#define SIGNATURE_BYTES 12

void signature_encode(struct buf *out, const char *magic, uint32_t version);
/* Returns the version. Fails with EBADMSG, or with EPROTONOSUPPORT for one after the `newest`. */
int signature_check(struct decoder *in, const char *magic, uint32_t newest, const char *path, struct error *err);

#define error_damage(err, path, what) error_code(err, EBADMSG, "%s is damaged: %s", path, what)
