/*
 * A backup's folder, for a command that starts as root and then becomes the state directory's owner, who may be unable
 * to reach it. Root opens it first, and follows no link on the way that is not root's own.
 */
#pragma once

#include "base/env.h"
#include "tools/cli/cli.h"

struct owner {
	uid_t uid;
	gid_t gid;
};

/* Whether admin_enter() will give up root, and for whom. */
bool folder_owner_awaits(const struct cli *cli, struct owner *owner_r);

/* Creates the folder, or takes one that is empty, and makes it the owner's. Returns a descriptor of it, or -1. */
int folder_give(const char *path, struct owner owner, struct error *err);

/* The machine's own env, except that all below one folder is read through descriptors that were opened beforehand. */
struct held_folder;

int held_folder_open(const char *path, struct held_folder **folder_r, struct error *err);
void held_folder_close(struct held_folder **folder);
struct env *held_folder_env(struct held_folder *folder);
