// fixture.h: parsing for the tests of the front end.
#pragma once

#include "check.h"
#include "sql/source_text.h"

Statement *parse_one(const char *sql); // Fails the test unless it parses.
// The first error of a script as a user would see it, or "" if it all parses.
const char *first_error(const char *sql);
