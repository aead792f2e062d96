#include "rows/sort.h"

namespace mh {
namespace {

constexpr size_t few_items = 64;

// A radix sort, on those bytes that are not the same everywhere.
void sort_by_prefix(std::span<SortItem> items) {
    if (std::ranges::is_sorted(items, {}, &SortItem::prefix))
        return;
    if (items.size() <= few_items) {
        std::ranges::sort(items, {}, &SortItem::prefix);
        return;
    }
    uint64 varying = 0;
    for (const SortItem &item : items)
        varying |= item.prefix ^ items[0].prefix;
    Array<SortItem> room;
    room.resize(items.size());
    std::span<SortItem> from = items;
    std::span<SortItem> to = room;
    for (int shift = 0; shift < 64; shift += 8) {
        if (static_cast<uint8>(varying >> shift) == 0)
            continue;
        std::array<size_t, 256> places{};
        for (const SortItem &item : from)
            ++places[static_cast<uint8>(item.prefix >> shift)];
        std::exclusive_scan(places.begin(), places.end(), places.begin(), 0uz);
        for (const SortItem &item : from) {
            CHECK_FOR_INTERRUPTS();
            to[places[static_cast<uint8>(item.prefix >> shift)]++] = item;
        }
        std::swap(from, to);
    }
    if (from.data() != items.data())
        std::ranges::copy(from, items.begin());
    room.release();
}

// `visit` may change the prefixes that it is given.
template <typename Visit>
void for_each_tie(std::span<SortItem> items, const Visit &visit) {
    for (auto first = items.begin(), end = first; first != items.end(); first = end) {
        end = std::find_if(first, items.end(), [&](const SortItem &item) { return item.prefix != first->prefix; });
        if (end - first > 1)
            visit(std::span(first, end));
    }
}

// Eight bytes of a text, as a number. Raises `longest` to its length.
uint64 bytes_at(const Row &row, int column, size_t offset, size_t &longest) {
    const char *value = DatumGetPointer(row.values[column]);
    if (row.nulls[column] || VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value))
        return 0;
    const size_t length = VARSIZE_ANY_EXHDR(value);
    longest = std::max(longest, length);
    uint64 bytes = 0;
    for (size_t at = offset; at < offset + sizeof(bytes); ++at)
        bytes = bytes << 8 | (at < length ? static_cast<uint8>(VARDATA_ANY(const_cast<char *>(value))[at]) : 0);
    return bytes;
}

}  // namespace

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
    if (!order_)
        return {row.tag, &row};
    codec_.unpack_first(1, row, compared_[0]);
    return {prefixes_[0](compared_[0]), &row};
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
        for (const int column : sorted_)
            prefixes_.push(OrderPrefix(shape_, column));
        compared_ = {shape_.new_row(), shape_.new_row()};
    }
    items_.reserve(unsorted_.count());
    unsorted_.for_each_in_memory([&](const PackedRow &row) { items_.push(item_of(row)); });
    sort_by_prefix(items_);
    for_each_tie(items_, [&](std::span<Item> tied) {
        if (is_sorted(tied))
            return;
        if (order_ && tied.size() > few_items) {
            sort_by_guess(tied, 0, 0);
            for (Item &item : tied)
                item.prefix = 0;
            if (is_sorted(tied))
                return;
        }
        sort_by_comparing(tied);
    });
}

bool RowSort::is_sorted(std::span<const Item> items) const {
    return std::ranges::is_sorted(items, [&](const Item &left, const Item &right) { return is_before(left, right); });
}

void RowSort::sort_by_comparing(std::span<Item> items) const {
    std::ranges::sort(items, [&](const Item &left, const Item &right) { return is_before(left, right); });
}

// By one column after another, and a text by its bytes from `offset` on. For most keys that is the order of their
// collation too, and checking it takes one comparison for each row in place of twenty.
void RowSort::sort_by_guess(std::span<Item> items, size_t column, size_t offset) const {
    constexpr size_t longest_text = 64;
    if (items.size() <= few_items || column == sorted_.size())
        return sort_by_comparing(items);
    const bool is_text = is_text_type(shape_[sorted_[column]].atttypid);
    size_t longest = 0;
    for (size_t index = 0; index < items.size(); ++index) {
        CHECK_FOR_INTERRUPTS();
        __builtin_prefetch(items[std::min(index + 16, items.size() - 1)].row + 1);
        codec_.unpack_first(column + 1, *items[index].row, compared_[0]);
        items[index].prefix =
            is_text ? bytes_at(compared_[0], sorted_[column], offset, longest) : prefixes_[column](compared_[0]);
    }
    sort_by_prefix(items);
    const size_t next = offset + sizeof(uint64);
    const bool goes_on = next < std::min(longest, longest_text);
    for_each_tie(items,
                 [&](std::span<Item> tied) { sort_by_guess(tied, goes_on ? column : column + 1, goes_on ? next : 0); });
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
