/* One attribute's value in a line of XML. */
#pragma once

#include "base/buf.h"

/*
 * Appends the value of each attribute of that name, decoded, with a newline between two. False if there is none.
 * expat takes 16 times as long for a line, and would refuse what must be read here: a line that is cut short, a bare &,
 * and entities such as &nbsp;.
 */
bool xml_field_text(struct slice record, struct slice name, struct buf *text);
