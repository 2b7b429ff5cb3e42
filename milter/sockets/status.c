#include "base/version.h"
#include "milter/sockets/figures.h"
#include "milter/sockets/protocols.h"

static bool add_figures(json_t *object, const struct figure *figures, size_t count)
{
	for (const struct figure *figure = figures; figure < figures + count; figure++) {
		json_t *value = figure->kind == FIGURE_FLAG ? json_boolean(figure->value)
							    : json_integer((json_int_t)figure->value);

		if (json_object_set_new(object, figure->key, value) < 0)
			return false;
	}
	return true;
}

json_t *status_report(struct daemon *daemon)
{
	json_t *status = json_pack("{s:s}", "version", BLOOMGATE_VERSION);
	struct figures figures;

	figures_gather(daemon, &figures);
	bool whole = add_figures(status, figures.general, COUNT_OF(figures.general));
	if (whole && figures.has_fleet)
		whole = json_object_set_new(status, "fleet", json_object()) == 0 &&
			add_figures(json_object_get(status, "fleet"), figures.fleet, COUNT_OF(figures.fleet));
	if (whole)
		return status;
	json_decref(status);
	return NULL;
}
