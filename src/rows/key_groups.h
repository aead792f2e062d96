// Steps through sorted rows a key at a time.
#pragma once

#include "rows/sort.h"

namespace mh {

class KeyGroups {
public:
    enum Keep { all, only_last };

    // The codec's columns start with the key; the first `width` of them are unpacked into `first`.
    KeyGroups(const Shape &shape, const RowOrder &key, size_t width, const RowCodec &codec, RowSort &sorted,
              Keep keep = all)
        : first(shape.new_row()),
          key_(key),
          width_(width),
          codec_(codec),
          sorted_(sorted),
          keep_(keep),
          ahead_row_(shape.new_row()),
          ahead_(sorted.next()) {
        advance();
    }

    bool done() const { return rows.empty(); }
    void advance() {
        rows.clear();
        repeats = false;
        for (; ahead_; ahead_ = sorted_.next()) {
            if (!rows.empty()) {
                codec_.unpack_first(key_.columns().size(), *ahead_, ahead_row_);
                if (key_.compare(first, ahead_row_) != 0)
                    return;
                repeats = true;
            }
            if (keep_ == only_last)
                rows.clear();
            rows.add(*ahead_);
            codec_.unpack_first(width_, rows.at(0), first);
        }
    }

    RowBlock rows;
    Row first;
    bool repeats = false;

private:
    const RowOrder &key_;
    size_t width_;
    const RowCodec &codec_;
    RowSort &sorted_;
    Keep keep_;
    Row ahead_row_;
    const PackedRow *ahead_;
};

}  // namespace mh
