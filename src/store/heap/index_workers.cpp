#include "store/heap/index_workers.h"

namespace mh {
namespace {

// One for each worker, in shared memory. The first message has a bit for each index that is the worker's; the others
// hold packed rows, and an empty one is the last.
struct Channel {
    Oid table;
    size_t index_count;
    std::array<Oid, IndexEntries::most_indexes> indexes;
    BufferUsage buffers;
    WalUsage wal;
    alignas(MAXIMUM_ALIGNOF) std::array<char, size_t{1024} * 1024> queue;
};

constexpr uint64 channels_key = 1;

Channel *channels_of(shm_toc *contents) {
    return static_cast<Channel *>(shm_toc_lookup(contents, channels_key, false));
}

}  // namespace

IndexWorkers::IndexWorkers(Relation table, std::span<const Oid> indexes, size_t memory_limit)
    : table_(table), indexes_(indexes), entries_(table, indexes), waiting_(memory_limit) {}

void IndexWorkers::add(TupleTableSlot *row, EState *state, CmdType operation) {
    constexpr size_t message_bytes = size_t{28} * 1024;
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
        send_to_all(*earlier);
    send_to_all(recent_);
    recent_.clear();
}

void IndexWorkers::start() {
    if (std::exchange(started_, true))
        return;
    const size_t wanted = std::min<size_t>(indexes_.size(), max_parallel_maintenance_workers);
    MemoryContext caller = MemoryContextSwitchTo(owner_);
    // Neither can be assigned in parallel mode.
    GetCurrentTransactionId();
    GetCurrentCommandId(true);
    EnterParallelMode();
    parallel_ = CreateParallelContext("$libdir/merge_history", "merge_history_index_worker", static_cast<int>(wanted));
    shm_toc_estimate_chunk(&parallel_->estimator, wanted * sizeof(Channel));
    shm_toc_estimate_keys(&parallel_->estimator, 1);
    InitializeParallelDSM(parallel_);
    auto *channels = static_cast<Channel *>(shm_toc_allocate(parallel_->toc, wanted * sizeof(Channel)));
    shm_toc_insert(parallel_->toc, channels_key, channels);
    for (Channel &channel : std::span(channels, wanted)) {
        channel.table = RelationGetRelid(table_);
        channel.index_count = indexes_.size();
        std::ranges::copy(indexes_, channel.indexes.begin());
        shm_mq_set_sender(shm_mq_create(channel.queue.data(), channel.queue.size()), MyProc);
    }
    LaunchParallelWorkers(parallel_);

    const auto launched = static_cast<size_t>(parallel_->nworkers_launched);
    for (size_t worker = 0; worker < launched; ++worker) {
        queues_.push(shm_mq_attach(reinterpret_cast<shm_mq *>(channels[worker].queue.data()), parallel_->seg,
                                   parallel_->worker[worker].bgwhandle));
        uint64 its_own = 0;
        for (size_t index = worker; index < indexes_.size(); index += launched)
            its_own |= uint64{1} << index;
        send(&its_own, sizeof(its_own), worker);
    }
    if (launched == 0)
        stop();
    MemoryContextSwitchTo(caller);
}

void IndexWorkers::stop() {
    DestroyParallelContext(std::exchange(parallel_, nullptr));
    ExitParallelMode();
}

void IndexWorkers::send(const void *message, size_t size, size_t worker) const {
    if (shm_mq_send(queues_[worker], size, message, false, true) == SHM_MQ_SUCCESS)
        return;
    // A worker reports its error before it lets go of its queue.
    CHECK_FOR_INTERRUPTS();
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("lost connection to parallel worker"));
}

void IndexWorkers::send_to_all(const RowBlock &rows) const {
    for (size_t worker = 0; worker < queues_.size(); ++worker)
        send(rows.rows().data, rows.size(), worker);
}

bool IndexWorkers::finish() {
    start();
    while (const RowBlock *rows = waiting_.next_block())
        running() ? send_to_all(*rows) : entries_.insert(rows->rows(), PG_UINT64_MAX);
    entries_.close();
    if (!running())
        return false;
    if (!recent_.empty())
        send_to_all(recent_);
    for (size_t worker = 0; worker < queues_.size(); ++worker)
        send("", 0, worker);
    WaitForParallelWorkersToFinish(parallel_);
    for (Channel &channel : std::span(channels_of(parallel_->toc), queues_.size()))
        InstrAccumParallelQuery(&channel.buffers, &channel.wal);
    stop();
    return true;
}

void maintain_indexes(dsm_segment *segment, shm_toc *contents) {
    Channel &channel = channels_of(contents)[ParallelWorkerNumber];
    auto *queue = reinterpret_cast<shm_mq *>(channel.queue.data());
    shm_mq_set_receiver(queue, MyProc);
    shm_mq_handle *handle = shm_mq_attach(queue, segment, nullptr);
    const auto receive = [&] {
        size_t size = 0;
        void *data = nullptr;
        if (shm_mq_receive(handle, &size, &data, false) != SHM_MQ_SUCCESS)
            ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("lost connection to the run"));
        return PackedRows{static_cast<char *>(data), size};
    };

    // A worker shares the leader's locks and transaction id, so a unique check treats the leader's rows as its own.
    // Page and extension locks do conflict within a lock group, and a btree insert takes no transaction id or command
    // id.
    InstrStartParallelQuery();
    Relation table = table_open(channel.table, RowExclusiveLock);
    const IndexEntries entries(table, {channel.indexes.data(), channel.index_count});
    const uint64 own_indexes = *reinterpret_cast<const uint64 *>(receive().data);
    for (PackedRows rows = receive(); rows.size > 0; rows = receive())
        entries.insert(rows, own_indexes);
    entries.close();
    table_close(table, NoLock);
    InstrEndParallelQuery(&channel.buffers, &channel.wal);
}

}  // namespace mh
