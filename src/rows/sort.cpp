#include "rows/sort.h"

namespace mh {

RowSort::RowSort(const Shape &shape, const RowCodec &codec, size_t sorted_columns, size_t memory_limit)
    : shape_(shape), codec_(codec), sorted_(codec.columns().first(sorted_columns)), memory_limit_(memory_limit) {}

void RowSort::note(const PackedRow &added) {
    ++count_;
    largest_row_ = std::max(largest_row_, added.size());
    bytes_ += added.size() + 2 * sizeof(Item);
    if (bytes_ > memory_limit_)
        in_context(owner_, [&] { spill(); });
}

RowSort::Item RowSort::item_of(const PackedRow &row) const {
    if (!prefix_)
        return {row.tag, &row};
    codec_.unpack_first(1, row, compared_[0]);
    return {(*prefix_)(compared_[0]), &row};
}

bool RowSort::is_before(const Item &left, const Item &right) const {
    CHECK_FOR_INTERRUPTS();
    if (left.prefix != right.prefix || !order_)
        return left.prefix < right.prefix;
    codec_.unpack_first(sorted_.size(), *left.row, compared_[0]);
    codec_.unpack_first(sorted_.size(), *right.row, compared_[1]);
    const int order = order_->compare(compared_[0], compared_[1]);
    return order != 0 ? order < 0 : left.row->tag < right.row->tag;
}

void RowSort::sort_in_memory() {
    // One row alone needs no order, whose set-up would show in the time of a tiny batch.
    if (!order_ && !sorted_.empty() && (count_ > 1 || spilled_)) {
        order_ = make<RowOrder>(shape_, sorted_);
        prefix_ = make<OrderPrefix>(shape_, sorted_[0]);
        compared_ = {shape_.new_row(), shape_.new_row()};
    }
    items_.reserve(unsorted_.count());
    unsorted_.for_each_in_memory([&](const PackedRow &row) { items_.push(item_of(row)); });
    sort_by_prefix();

    const auto before = [&](const Item &left, const Item &right) { return is_before(left, right); };
    for (Item *first = items_.begin(); first != items_.end();) {
        Item *end = std::find_if(first, items_.end(), [&](const Item &item) { return item.prefix != first->prefix; });
        if (!std::is_sorted(first, end, before))
            std::sort(first, end, before);
        first = end;
    }
}

// A radix sort, on those bytes that are not the same everywhere.
void RowSort::sort_by_prefix() {
    constexpr size_t few_items = 64;
    if (std::ranges::is_sorted(items_, {}, &Item::prefix))
        return;
    if (items_.size() <= few_items) {
        std::ranges::sort(items_, {}, &Item::prefix);
        return;
    }
    uint64 varying = 0;
    for (const Item &item : items_)
        varying |= item.prefix ^ items_[0].prefix;
    Array<Item> moved;
    moved.resize(items_.size());
    for (int shift = 0; shift < 64; shift += 8) {
        if (static_cast<uint8>(varying >> shift) == 0)
            continue;
        std::array<size_t, 256> places{};
        for (const Item &item : items_)
            ++places[static_cast<uint8>(item.prefix >> shift)];
        std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
        for (const Item &item : items_) {
            CHECK_FOR_INTERRUPTS();
            moved[places[static_cast<uint8>(item.prefix >> shift)]++] = item;
        }
        std::swap(items_, moved);
    }
    moved.release();
}

const PackedRow *RowSort::next_in_memory() {
    // Many at once, so that their page table walks overlap.
    constexpr size_t ahead = 32;
    if (items_read_ % ahead == 0)
        for (size_t line = 0; line < 3; ++line)
            for (size_t index = items_read_; index < std::min(items_read_ + ahead, items_.size()); ++index)
                __builtin_prefetch(reinterpret_cast<const char *>(items_[index].row) + 64 * line);
    if (items_read_ < items_.size())
        return items_[items_read_++].row;
    items_.release();
    unsorted_.discard();
    items_read_ = bytes_ = 0;
    return nullptr;
}

// Each open tape holds buffers, so the last ones are merged whenever there are enough of one length.
void RowSort::spill() {
    spilled_ = true;
    sort_in_memory();
    const auto write_tape = [&](int times_merged, const auto &next_row) {
        auto *rows = make<RowSpool>(0);
        while (const PackedRow *row = next_row()) {
            CHECK_FOR_INTERRUPTS();
            rows->add(*row);
        }
        tapes_.push({{}, rows, times_merged});
    };
    write_tape(0, [&] { return next_in_memory(); });

    const size_t most_tapes = std::clamp<size_t>(memory_limit_ / (RowSpool::buffer_bytes + 2 * largest_row_), 4, 256);
    while (tapes_.size() >= most_tapes) {
        const size_t first = tapes_.size() - most_tapes;
        const int times_merged = tapes_[tapes_.size() - 1].times_merged;
        if (tapes_[first].times_merged != times_merged)
            break;
        start_merge(first);
        write_tape(times_merged + 1, [&] { return next_merged(first); });
    }
}

// The tapes from `first_tape` on become a heap.
void RowSort::start_merge(size_t first_tape) {
    const std::span<Tape> merged = std::span(tapes_).subspan(first_tape);
    for (Tape &tape : merged)
        tape.head = item_of(*tape.rows->next());
    std::ranges::make_heap(merged,
                           [&](const Tape &left, const Tape &right) { return is_before(right.head, left.head); });
    head_was_read_ = false;
}

const PackedRow *RowSort::next_merged(size_t first_tape) {
    const auto after = [&](const Tape &left, const Tape &right) { return is_before(right.head, left.head); };
    if (std::exchange(head_was_read_, true)) {
        Tape &tape = tapes_[tapes_.size() - 1];
        if (const PackedRow *row = tape.rows->next()) {
            tape.head = item_of(*row);
            std::push_heap(&tapes_[first_tape], tapes_.end(), after);
        } else {
            pfree(tape.rows);
            tapes_.resize(tapes_.size() - 1);
        }
    }
    if (tapes_.size() == first_tape)
        return nullptr;
    std::pop_heap(&tapes_[first_tape], tapes_.end(), after);
    return tapes_[tapes_.size() - 1].head.row;
}

const PackedRow *RowSort::next() {
    CHECK_FOR_INTERRUPTS();
    if (!reading_)
        in_context(owner_, [&] {
            if (tapes_.empty())
                return sort_in_memory();
            if (bytes_ > 0)
                spill();
            start_merge(0);
        });
    const PackedRow *row = tapes_.empty() ? next_in_memory() : next_merged(0);
    reading_ = row != nullptr;
    return row;
}

}  // namespace mh
