#include "tests/fuzz/fuzz.h"

#include "blocklist/state/lists/feed.h"

/* A note that was read can be written and read again. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct feed_note note, again;
	struct buf encoded = { 0 };
	struct error err;

	if (feed_note_decode(slice_make(data, size), &note, &err) < 0)
		return 0;
	feed_note_encode(&encoded, &note);
	if (feed_note_decode(buf_slice(&encoded), &again, &err) < 0 || again.current.id != note.current.id ||
	    again.current.entries != note.current.entries || again.allows != note.allows)
		abort();
	feed_note_free(&again);
	feed_note_free(&note);
	buf_free(&encoded);
	return 0;
}
