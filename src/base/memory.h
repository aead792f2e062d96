// Objects that memory contexts own. An error is a longjmp, which runs no destructor, so nothing here may need one.
#pragma once

#include "base/backend.h"

// Unlike the standard placement new, it has no delete to be called on an error.
inline void *operator new(size_t size, MemoryContext owner) { return MemoryContextAlloc(owner, size); }

namespace mh {

template <typename T, typename... Arguments>
T *make(Arguments &&...arguments) {
    static_assert(std::is_trivially_destructible_v<T>);
    return new (CurrentMemoryContext) T(std::forward<Arguments>(arguments)...);
}

template <typename T>
std::span<T> make_zeroed(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    return {static_cast<T *>(palloc0(count * sizeof(T))), count};
}

// Grows in the memory context that it was made in. A copy has items of its own. Items are moved as bytes.
template <typename T>
class Array {
    static_assert(std::is_trivially_destructible_v<T>);

public:
    Array() = default;
    Array(std::initializer_list<T> items) { append({items.begin(), items.size()}); }
    explicit Array(std::span<const T> items) { append(items); }
    Array(const Array &other) { append(other); }
    Array(Array &&other) noexcept { *this = std::move(other); }
    Array &operator=(const Array &other) {
        if (this != &other) {
            clear();
            append(other);
        }
        return *this;
    }
    Array &operator=(Array &&other) noexcept {
        owner_ = other.owner_;
        items_ = std::exchange(other.items_, nullptr);
        size_ = std::exchange(other.size_, 0);
        capacity_ = std::exchange(other.capacity_, 0);
        return *this;
    }

    void push(T item) {
        if (size_ == capacity_)
            reserve(std::max(8uz, capacity_ * 2));
        std::construct_at(items_ + size_++, std::move(item));
    }
    void append(std::span<const T> items) {
        for (const T &item : items)
            push(item);
    }
    void reserve(size_t capacity) {
        if (capacity <= capacity_)
            return;
        const size_t bytes = capacity * sizeof(T);
        items_ = static_cast<T *>(items_ ? repalloc_huge(items_, bytes) : MemoryContextAllocHuge(owner_, bytes));
        capacity_ = capacity;
    }
    // With a hint that spares most page faults, and a hash table most misses in the translation of addresses.
    void reserve_large(size_t capacity) {
        reserve(capacity);
#ifdef MADV_HUGEPAGE
        constexpr uintptr_t page = 4096;
        constexpr size_t fewest_bytes = 4uz * 1024 * 1024;
        char *start = reinterpret_cast<char *>(items_);
        const size_t before = reinterpret_cast<uintptr_t>(start) % page;
        if (capacity_ * sizeof(T) >= fewest_bytes)
            madvise(start - before, before + capacity_ * sizeof(T), MADV_HUGEPAGE);
#endif
    }

    void fill_with_zeros(size_t size) {
        reserve_large(size);
        size_ = size;
        memset(items_, 0, size * sizeof(T));
    }

    // New items have no value yet.
    void resize(size_t size) {
        reserve(size);
        size_ = size;
    }
    void clear() { size_ = 0; }
    void release() {
        if (items_)
            pfree(items_);
        items_ = nullptr;
        size_ = capacity_ = 0;
    }

    size_t size() const { return size_; }
    size_t capacity() const { return capacity_; }
    bool empty() const { return size_ == 0; }
    T &operator[](size_t index) const { return items_[index]; }
    T &back() const { return items_[size_ - 1]; }
    T *begin() const { return items_; }
    T *end() const { return items_ + size_; }

private:
    MemoryContext owner_ = CurrentMemoryContext;
    T *items_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

inline Array<Oid> oids_in(const List *list) {
    Array<Oid> oids;
    for (int position = 0; position < list_length(list); ++position)
        oids.push(list_nth_oid(list, position));
    return oids;
}

// A callable that is only borrowed: it must outlive this reference.
template <typename Signature>
class FunctionRef;

template <typename Result, typename... Arguments>
class FunctionRef<Result(Arguments...)> {
public:
    FunctionRef() = default;
    template <typename Callable>
    FunctionRef(const Callable &callable)
        : callable_(&callable), call_([](const void *target, Arguments... arguments) -> Result {
              return (*static_cast<const Callable *>(target))(std::forward<Arguments>(arguments)...);
          }) {}

    Result operator()(Arguments... arguments) const { return call_(callable_, std::forward<Arguments>(arguments)...); }
    explicit operator bool() const { return call_ != nullptr; }

private:
    const void *callable_ = nullptr;
    Result (*call_)(const void *, Arguments...) = nullptr;
};

template <typename Body>
auto in_context(MemoryContext context, const Body &body) {
    MemoryContext previous = MemoryContextSwitchTo(context);
    if constexpr (std::is_void_v<decltype(body())>) {
        body();
        MemoryContextSwitchTo(previous);
    } else {
        auto result = body();
        MemoryContextSwitchTo(previous);
        return result;
    }
}

// Memory for one row's or one batch's worth of work at a time.
class Scratch {
public:
    Scratch() { context_ = AllocSetContextCreate(CurrentMemoryContext, "merge_history", ALLOCSET_DEFAULT_SIZES); }
    template <typename Body>
    void use(const Body &body) const {
        in_context(context_, body);
        if (!context_->isReset || context_->firstchild)
            MemoryContextReset(context_);
    }
    void release() const { MemoryContextDelete(context_); }

private:
    MemoryContext context_;
};

// Frees all that `body` allocates.
template <typename Body>
void with_own_memory(const Body &body) {
    const Scratch scratch;
    scratch.use(body);
    scratch.release();
}

}  // namespace mh
