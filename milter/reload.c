#include <inttypes.h>
#include <systemd/sd-daemon.h>

#include "base/log.h"
#include "milter/daemon.h"

static bool same_text(const char *a, const char *b)
{
	return slice_equal(slice_of(a), slice_of(b));
}

static bool same_endpoint(const struct endpoint *a, const struct endpoint *b)
{
	return a->kind == b->kind && a->port == b->port && same_text(a->name, b->name);
}

static void warn_of_fixed_settings(const struct config *old, const struct config *new, json_t *warnings)
{
	const struct {
		const char *name;
		bool same;
	} settings[] = {
		{ "listen", same_endpoint(&old->listen, &new->listen) },
		{ "socket-mode", old->socket_mode == new->socket_mode },
		{ "socket-group", same_text(old->socket_group, new->socket_group) },
		{ "user", same_text(old->user, new->user) },
		{ "socket", same_text(old->control_socket, new->control_socket) },
		{ "socketmap", same_endpoint(&old->socketmap, &new->socketmap) },
		{ "metrics", same_endpoint(&old->metrics, &new->metrics) },
	};

	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		char warning[128];

		if (settings[i].same)
			continue;
		snprintf(warning, sizeof(warning), "the change to `%s` needs a restart of bloomgate-milter",
			 settings[i].name);
		log_warning("reload", "%s", warning);
		if (warnings)
			json_array_append_new(warnings, json_string(warning));
	}
}

static int reconfigure(struct daemon *daemon, json_t *warnings, struct error *err)
{
	struct config *config;

	if (config_read(config_choose_path(daemon->config_option), &config, err) < 0)
		return -1;
	int result = gate_reconfigure(daemon->gate, config, err);
	if (result == 0) {
		warn_of_fixed_settings(daemon->first_config, config, warnings);
		log_info("reload", "in force: %s", config->path ? config->path : "the built-in defaults");
	}
	config_release(&config);
	return result;
}

int daemon_reload(struct daemon *daemon, json_t *warnings, struct error *err)
{
	/* Held from the read on, so that an older file never replaces a newer one. */
	pthread_mutex_lock(&daemon->reload_lock);
	sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, env_monotonic(env_system()));
	int result = reconfigure(daemon, warnings, err);
	if (result < 0) {
		error_suffix(err, "the old configuration stays in force");
		log_error("reload", "%s", err->text);
	}
	sd_notify(0, "READY=1");
	pthread_mutex_unlock(&daemon->reload_lock);
	return result;
}
