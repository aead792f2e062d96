// known_at() and known_at_run(): a table as it stood after a run.
#pragma once

#include "commands/report.h"

namespace mh {

const Table &table_for_known_at(Oid row_type, const char *function);
int64 last_run_started_by(const Table &table, TimestampTz at);
// `key` may be null.
void list_known_rows(const Table &table, int64 run, Jsonb *key, const ResultSet &results);

}  // namespace mh
