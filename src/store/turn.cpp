#include "store/turn.h"

namespace mh {
namespace {

struct Turn {
    Oid table;
    const Turn *outer;
};

const Turn *innermost = nullptr;

}  // namespace

void with_turn(Oid table, const char *command, Work body) {
    PreventCommandIfReadOnly(command);
    PreventCommandIfParallelMode(command);
    for (const Turn *turn = innermost; turn; turn = turn->outer)
        if (turn->table == table)
            ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
                    errmsg("cannot call %s on table \"%s\" from inside a run on it", command, get_rel_name(table)),
                    errhint("Call it before or after, not from the run's source or the table's triggers."));

    // The backend locks tables by another kind of tag, so this holds up neither readers nor autovacuum.
    LockDatabaseObject(RelationRelationId, table, 0, ExclusiveLock);
    const Turn turn = {table, innermost};
    innermost = &turn;
    with_cleanup(body, [&] { innermost = turn.outer; });
}

}  // namespace mh
