#include "tools/input/field.h"

#include "tests/support/unit.h"
#include "tools/input/json_field.h"

static const struct {
	const char *record;
	enum field_outcome outcome;
	const char *text;
} cases[] = {
	{ "  <row Id=\"1\" Text=\"plain\" />\r", FIELD_FOUND, "plain" },
	{ "\xef\xbb\xbf<row Text = 'say \"x\"'/>", FIELD_FOUND, "say \"x\"" },
	{ "<row Text=\"&lt;&gt;&amp;lt;&quot;&apos;&#xA;&#233;&#x1F600;\"/>", FIELD_FOUND, "<>&lt;\"'\né😀" },
	{ "<row Text=\"a & b &nbsp; &#; &#xZ; &amp\"/>", FIELD_FOUND, "a & b &nbsp; &#; &#xZ; &amp" },
	{ "<row Text=\"&#xD800;&#99999999999;\"/>", FIELD_FOUND, "\xef\xbf\xbd\xef\xbf\xbd" },
	{ "<row Note=\" Text='no' > \" Text=\"yes\"/>", FIELD_FOUND, "yes" },
	{ "<a Text=\"one\"/>it's<b Text=\"two\"/>", FIELD_FOUND, "one\ntwo" },
	{ "<row Text=\"\"/>", FIELD_FOUND, "" },
	{ "<row Text=\"cut sho", FIELD_FOUND, "cut sho" },
	{ "<row AltText=\"no\" Texts=\"no\"> Text=\"no\" </row>", FIELD_ABSENT },
	{ "<!-- <row Text=\"no\"/> --><![CDATA[<row Text=\"no\"/>]]>", FIELD_ABSENT },
	{ "<?xml version=\"1.0\"?>", FIELD_ABSENT },
	{ " ", FIELD_ABSENT },
	{ "{\"Text\": \"a\\n\\u00e9\"}", FIELD_FOUND, "a\né" },
	{ "[{\"Text\": \"first\"},", FIELD_FOUND, "first" },
	{ "{\"Text\": \"a\xff z\"}", FIELD_FOUND, "a\xef\xbf\xbd z" },
	{ "{\"Text\": \"\\ud83d\\ude00 \\\\ud83d \\ud83d\"}", FIELD_FOUND, "😀 \\ud83d \xef\xbf\xbd" },
	{ "{\"inner\": {\"Text\": \"no\"}}", FIELD_ABSENT },
	{ "[", FIELD_ABSENT },
	{ "{\"Text\": \"cut sho", FIELD_MALFORMED },
};

static void test_xml_and_json(void **state)
{
	struct field field = { "Text" };
	struct field_reader reader = { 0 };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct slice text;
		struct error err;

		if (field_read(&field, &reader, slice_of(cases[i].record), &text, &err) != cases[i].outcome)
			fail_msg("wrong outcome for %s", cases[i].record);
		if (cases[i].text)
			assert_slice(text, cases[i].text);
	}
	field_reader_free(&reader);
}

static void test_json_keys(void **state)
{
	static const struct {
		const char *record, *key, *text;
		int found;
	} records[] = {
		{ "{\"A\": \"x\\u0040\", \"id\": 123456789012345678901234}", "a", "x@", 1 },
		{ "{\"a\": {\"b\": [17, true]}}", "a.b", "17\ntrue\n", 1 },
		{ "{\"a\": null}", "a", "", 0 },
		{ "[1]", "a.", "", 0 },
		{ "{\"a\": ", "a", "", -1 },
	};

	for (size_t i = 0; i < COUNT_OF(records); i++) {
		struct buf text = { 0 };
		struct error err;

		assert_int_equal(json_field_text(slice_of(records[i].record), records[i].key, &text, &err),
				 records[i].found);
		assert_slice(buf_slice(&text), records[i].text);
		buf_free(&text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_xml_and_json), cmocka_unit_test(test_json_keys) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
