// The column sets of the benchmark's tables, as variables for the SQL templates.
#pragma once

#include "script.h"

enum class Columns { mixed, text_key, uuid_key, composite_key, hundred, large_values };

Variables describe(Columns columns);
