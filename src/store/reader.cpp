#include "store/reader.h"

#include "query/steering.h"
#include "store/heap/gate.h"
#include "store/heap/packing_node.h"
#include "store/heap/tuple_copier.h"

namespace mh {

bool read_packed(Statement &statement, Packer &packer, bool in_parallel, BlockHandler handle) {
    bool workers_pack = false;
    // The planner knows nothing of our work on each row. It is worth sharing from about a row per unit of setup cost.
    const auto choose_plan = [&](Query *query, Planner plan) {
        // The plan cache may try a generic plan first. It runs the last that it asks for.
        workers_pack = false;
        PlannedStmt *usual = plan(static_cast<Query *>(copyObjectImpl(query)), true);
        const bool is_large = usual->planTree->plan_rows >= parallel_setup_cost;
        if (!is_large && !usual->parallelModeNeeded)
            return usual;
        if (!can_pack_in_parallel(packer))
            return usual->parallelModeNeeded ? plan(query, false) : usual;
        if (!is_large)
            return usual;
        PlannedStmt *shared = plan_for_workers(query, plan);
        workers_pack = insert_packing_node(*shared, packer.packing());
        return workers_pack ? shared : usual;
    };
    if (in_parallel)
        statement.in_parallel().planned_by(choose_plan);

    TupleCopier copier(packer);
    bool shared_any = false;
    const auto hand_on = [&] {
        handle(packer.block.rows());
        packer.block.clear();
    };
    packer.explaining_errors([&] {
        statement.read_slots([&](TupleTableSlot *slot) {
            if (workers_pack) {
                shared_any |= is_from_worker(slot);
                handle(packed_rows_of(slot));
            } else if (copier.pack(slot)) {
                hand_on();
            }
        });
    });
    if (!packer.block.empty())
        hand_on();
    packer.block.release();
    return shared_any;
}

}  // namespace mh
