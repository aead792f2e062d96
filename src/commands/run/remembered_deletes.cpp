#include "commands/run/remembered_deletes.h"

#include "store/companion.h"

namespace mh {

RememberedDeletes::RememberedDeletes(const RunState &run)
    : run_(run),
      columns_(companion_columns(run.table)),
      input_(run.table.shape.describe(columns_)),
      row_security_(row_security_applies(run.table.oid)) {}

void RememberedDeletes::add(const Row &event, bool ends_a_version) {
    // It would cut short the later-arriving versions of a key that may be somebody else's.
    if (row_security_ && !ends_a_version)
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("cannot remember a delete that ends no visible version of table \"%s\"", run_.table.name),
                errdetail("Row security applies, and key %s has no visible version at that time.",
                          run_.table.show_key(event)),
                errhint("Load such events as a role that row security does not apply to."));
    if (run_.arguments.dry_run)
        return;
    input_.row.gather(columns_, event);
    input_.add();
    if (++waiting_ == 10000)
        flush();
}

void RememberedDeletes::flush() {
    const Table &table = run_.table;
    const char *sql = psprintf("INSERT INTO %s (%s) SELECT * FROM %s", qualified_name(table.registration.companion),
                               table.shape.list(columns_), InputRows::name);
    as_companion_owner(table, [&] { Statement(sql).reading(input_).planned_once(*table.plans).run(); });
    input_.clear();
    waiting_ = 0;
}

void RememberedDeletes::finish() {
    if (waiting_ > 0)
        flush();
    input_.release();
}

}  // namespace mh
