#include "store/heap/index_workers.h"

namespace mh {
namespace {

// In shared memory. A worker's first message has a bit for each index that is its own; the others hold packed rows.
struct Task {
    Oid table;
    size_t index_count;
    std::array<Oid, IndexEntries::most_indexes> indexes;
};

}  // namespace

IndexWorkers::IndexWorkers(Relation table, std::span<const Oid> indexes, size_t memory_limit)
    : table_(table), indexes_(indexes), entries_(table, indexes), waiting_(memory_limit) {}

void IndexWorkers::add(TupleTableSlot *row, EState *state, CmdType operation) {
    constexpr size_t message_bytes = 28uz * 1024;
    const uint64 tag = tag_at(PointerGetDatum(&row->tts_tid));
    const IndexEntries::Bits indexes = {entries_.indexes_taking(row, state), operation == CMD_UPDATE ? unchanged_ : 0};
    if (!running()) {
        waiting_.add(entries_.codec(), row_of(row), tag, {}, bytes_of(indexes));
        return;
    }
    entries_.codec().pack(row_of(row), recent_, tag, {}, bytes_of(indexes));
    if (recent_.size() < message_bytes)
        return;
    // In turns, so that this process goes on writing while the workers catch up.
    if (const RowBlock *earlier = waiting_.next_block())
        send_to_all(earlier->rows());
    send_to_all(recent_.rows());
    recent_.clear();
}

void IndexWorkers::start() {
    if (std::exchange(started_, true))
        return;
    // Neither can be assigned in parallel mode.
    GetCurrentTransactionId();
    GetCurrentCommandId(true);
    in_context(owner_, [&] {
        const size_t wanted = std::min<size_t>(indexes_.size(), max_parallel_maintenance_workers);
        workers_ = make<Workers>("merge_history_index_worker", wanted, Workers::to_workers,
                                 std::initializer_list<size_t>{sizeof(Task)});
        auto &task = *static_cast<Task *>(workers_->part(0));
        task.table = RelationGetRelid(table_);
        task.index_count = indexes_.size();
        std::ranges::copy(indexes_, task.indexes.begin());
        workers_->launch();
    });
    for (size_t worker = 0; worker < workers_->count(); ++worker) {
        uint64 its_own = 0;
        for (size_t index = worker; index < indexes_.size(); index += workers_->count())
            its_own |= uint64{1} << index;
        workers_->send(worker, bytes_of(its_own));
    }
    if (workers_->count() == 0)
        std::exchange(workers_, nullptr)->finish();
}

void IndexWorkers::send_to_all(PackedRows rows) const {
    for (size_t worker = 0; worker < workers_->count(); ++worker)
        workers_->send(worker, std::as_bytes(std::span(rows.data, rows.size)));
}

bool IndexWorkers::finish() {
    start();
    while (const RowBlock *rows = waiting_.next_block())
        running() ? send_to_all(rows->rows()) : entries_.insert(rows->rows(), PG_UINT64_MAX);
    entries_.close();
    if (!running())
        return false;
    if (!recent_.empty())
        send_to_all(recent_.rows());
    send_to_all({});
    std::exchange(workers_, nullptr)->finish();
    return true;
}

// A worker shares the leader's locks and transaction id, so a unique check treats the leader's rows as its own. Page
// and extension locks do conflict within a lock group, and a btree insert takes no transaction id or command id.
void maintain_indexes(dsm_segment *segment, shm_toc *contents) {
    const Worker worker(segment, contents, Workers::to_workers);
    const auto &task = *static_cast<const Task *>(worker.part(0));
    Relation table = table_open(task.table, RowExclusiveLock);
    const IndexEntries entries(table, {task.indexes.data(), task.index_count});
    const uint64 own_indexes = *reinterpret_cast<const uint64 *>(worker.receive().data());
    for (Message rows = worker.receive(); !rows.empty(); rows = worker.receive())
        entries.insert({rows.data(), rows.size()}, own_indexes);
    entries.close();
    table_close(table, NoLock);
    worker.finish();
}

}  // namespace mh
