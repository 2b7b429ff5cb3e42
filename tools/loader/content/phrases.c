#include "tools/loader/content/phrases.h"

#include "base/slice.h"

static const char general[] = "it cannot be read as an entry or a pattern";

const char *phrases_keep(struct phrases *phrases, const char *words)
{
	size_t place = 0;

	if (!phrases)
		return general;
	pthread_mutex_lock(&phrases->mutex);
	while (place < phrases->count && strncmp(phrases->texts[place], words, sizeof(*phrases->texts) - 1) != 0)
		place++;
	if (place == phrases->count && place < PHRASES_MAX)
		slice_copy(slice_of(words), phrases->texts[phrases->count++], sizeof(*phrases->texts));
	pthread_mutex_unlock(&phrases->mutex);
	return place < PHRASES_MAX ? phrases->texts[place] : general;
}
