#include "store/heap/workers.h"

namespace mh {
namespace {

// One for each worker.
struct Channel {
    BufferUsage buffers;
    WalUsage wal;
    alignas(MAXIMUM_ALIGNOF) std::array<char, 1024uz * 1024> space;

    shm_mq *queue() { return reinterpret_cast<shm_mq *>(space.data()); }
};

constexpr uint64 channels_key = 0;
constexpr uint64 first_part_key = 1;

Channel *channels_of(shm_toc *contents) {
    return static_cast<Channel *>(shm_toc_lookup(contents, channels_key, false));
}

// A worker reports its error before it lets go of its queue.
[[noreturn]] void raise_detached() {
    CHECK_FOR_INTERRUPTS();
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("lost connection between the run and a parallel worker"));
}

void send_through(shm_mq_handle *queue, Bytes message) {
    if (shm_mq_send(queue, message.size(), message.data(), false, message.empty()) != SHM_MQ_SUCCESS)
        raise_detached();
}

std::optional<Message> receive_through(shm_mq_handle *queue, bool waits) {
    size_t size = 0;
    void *data = nullptr;
    const shm_mq_result result = shm_mq_receive(queue, &size, &data, !waits);
    if (result == SHM_MQ_DETACHED)
        raise_detached();
    return result == SHM_MQ_SUCCESS ? std::optional(Message(static_cast<char *>(data), size)) : std::nullopt;
}

}  // namespace

Workers::Workers(const char *entry, size_t wanted, Flow flow, std::initializer_list<size_t> part_sizes) {
    EnterParallelMode();
    context_ = CreateParallelContext("$libdir/merge_history", entry, static_cast<int>(wanted));
    shm_toc_estimate_chunk(&context_->estimator, wanted * sizeof(Channel));
    for (const size_t size : part_sizes)
        shm_toc_estimate_chunk(&context_->estimator, size);
    shm_toc_estimate_keys(&context_->estimator, first_part_key + part_sizes.size());
    InitializeParallelDSM(context_);

    shm_toc *contents = context_->toc;
    shm_toc_insert(contents, channels_key, shm_toc_allocate(contents, wanted * sizeof(Channel)));
    for (uint64 key = first_part_key; const size_t size : part_sizes)
        shm_toc_insert(contents, key++, shm_toc_allocate(contents, size));
    for (Channel &channel : std::span(channels_of(contents), wanted))
        (flow == to_workers ? shm_mq_set_sender : shm_mq_set_receiver)(
            shm_mq_create(channel.queue(), channel.space.size()), MyProc);
}

void *Workers::part(size_t number) const { return shm_toc_lookup(context_->toc, first_part_key + number, false); }

void Workers::launch() {
    LaunchParallelWorkers(context_);
    for (int worker = 0; worker < context_->nworkers_launched; ++worker)
        queues_.push({shm_mq_attach(channels_of(context_->toc)[worker].queue(), context_->seg,
                                    context_->worker[worker].bgwhandle),
                      false});
}

void Workers::send(size_t worker, Bytes message) const { send_through(queues_[worker].handle, message); }

void Workers::receive(bool to_end, FunctionRef<void(Message)> handle) const {
    for (;;) {
        CHECK_FOR_INTERRUPTS();
        for (Queue &queue : queues_)
            while (const std::optional<Message> message =
                       queue.has_ended ? std::nullopt : receive_through(queue.handle, false)) {
                CHECK_FOR_INTERRUPTS();
                queue.has_ended = message->empty();
                if (!queue.has_ended)
                    handle(*message);
            }
        if (!to_end)
            return;
        if (std::ranges::all_of(queues_, &Queue::has_ended))
            break;
        WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, 0, PG_WAIT_EXTENSION);
        ResetLatch(MyLatch);
    }
    for (Queue &queue : queues_)
        queue.has_ended = false;
}

void Workers::finish() const {
    WaitForParallelWorkersToFinish(context_);
    for (Channel &channel : std::span(channels_of(context_->toc), count()))
        InstrAccumParallelQuery(&channel.buffers, &channel.wal);
    DestroyParallelContext(context_);
    ExitParallelMode();
}

Worker::Worker(dsm_segment *segment, shm_toc *contents, Workers::Flow flow) : contents_(contents) {
    shm_mq *queue = channels_of(contents)[ParallelWorkerNumber].queue();
    (flow == Workers::to_workers ? shm_mq_set_receiver : shm_mq_set_sender)(queue, MyProc);
    queue_ = shm_mq_attach(queue, segment, nullptr);
    InstrStartParallelQuery();
}

void *Worker::part(size_t number) const { return shm_toc_lookup(contents_, first_part_key + number, false); }

void Worker::send(Bytes message) const { send_through(queue_, message); }

Message Worker::receive() const { return receive_through(queue_, true).value_or(Message()); }

void Worker::finish() const {
    Channel &channel = channels_of(contents_)[ParallelWorkerNumber];
    InstrEndParallelQuery(&channel.buffers, &channel.wal);
}

}  // namespace mh
