// Parallel workers, each with one queue to or from their leader, and some memory that all share.
#pragma once

#include "rows/packed.h"

namespace mh {

// A message is good until the next is taken from its queue.
using Message = std::span<char>;

class Workers {
public:
    enum Flow { to_workers, from_workers };

    // Enters parallel mode. `entry` names what they run; the shared memory has a part of each size.
    Workers(const char *entry, size_t wanted, Flow flow, std::initializer_list<size_t> part_sizes);

    void *part(size_t number) const;
    // There may be fewer than wanted, or none.
    void launch();
    size_t count() const { return queues_.size(); }

    // An empty message ends a series, and goes out at once.
    void send(size_t worker, Bytes message) const;
    // Hands on what has arrived of each worker's series. With `to_end` it waits for the rest, and the next ones begin.
    void receive(bool to_end, FunctionRef<void(Message)> handle) const;

    // Waits for them, and leaves parallel mode.
    void finish() const;

private:
    struct Queue {
        shm_mq_handle *handle;
        bool has_ended;
    };

    ParallelContext *context_;
    Array<Queue> queues_;
};

// A worker's side of that.
class Worker {
public:
    Worker(dsm_segment *segment, shm_toc *contents, Workers::Flow flow);

    void *part(size_t number) const;
    void send(Bytes message) const;
    Message receive() const;
    void finish() const;

private:
    shm_toc *contents_;
    shm_mq_handle *queue_;
};

}  // namespace mh
