// A set of columns as bits, which can travel with a packed row.
#pragma once

#include "rows/row.h"

namespace mh {

// A view. Without words, it is empty.
struct ColumnSet {
    static ColumnSet make(int width) { return {make_zeroed<uint64>((width + 63) / 64)}; }

    bool has(int column) const { return !words.empty() && (words[column / 64] >> (column % 64) & 1); }
    bool empty() const {
        return std::ranges::all_of(words, [](uint64 word) { return word == 0; });
    }
    void add(int column) const { words[column / 64] |= uint64{1} << (column % 64); }
    void remove(int column) const { words[column / 64] &= ~(uint64{1} << (column % 64)); }
    void clear() const { std::ranges::fill(words, 0); }

    std::span<uint64> words;
};

}  // namespace mh
