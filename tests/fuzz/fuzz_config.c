#include "blocklist/config/config.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct config *config;
	struct error err;

	if (config_parse("file", slice_make(data, size), &config, &err) < 0) {
		if (!slice_starts_with(slice_of(err.text), slice_of("file:")) || err.text[5] < '1' || err.text[5] > '9')
			abort();
		return 0;
	}
	for (size_t i = 0; i < config->list_count; i++)
		if (list_name_check(slice_of(config->lists[i].name), &err) < 0 ||
		    config_find_list(config, config->lists[i].name) != &config->lists[i])
			abort();
	if (config->listen.kind == ENDPOINT_OFF || config->families[FAMILY_LISTINGS].time_to_live)
		abort();
	config_release(&config);
	return 0;
}
